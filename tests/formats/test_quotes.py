"""Offsets, checked against the words that a file quotes."""

import pytest

from pyramid_ner.backend.labelstudio.utf16 import from_units
from pyramid_ner.model import PyramidError

TEXT = "😀😀 Ada 🎉 in Oslo"
EXPECTED = [(TEXT, [("Ada", "X"), ("Oslo", "X")])]


def saved(save, kind, marks):
    if kind == "brat":
        save("a.txt", TEXT)
        return save("a.ann", "".join(f"T{start}\tX {start} {end}\t{words}\n" for start, end, words in marks))
    if kind == "pubtator":
        return save(
            "a.txt", f"1|t|{TEXT}\n" + "".join(f"1\t{start}\t{end}\t{words}\tX\n" for start, end, words in marks)
        )
    spans = [{"start": start, "end": end, "text": words} for start, end, words in marks]
    if kind == "label-studio":
        results = [{"type": "labels", "value": span | {"labels": ["X"]}} for span in spans]
        return save("a.json", {"data": {"a": "other", "b": TEXT}, "annotations": [{"result": results}]})
    return save("a.json", {"text": TEXT, kind: [span | {"label": "X"} for span in spans]})


@pytest.mark.parametrize("kind", ["brat", "pubtator", "label-studio", "spans", "entities"])
@pytest.mark.parametrize(("ada", "oslo"), [(3, 12), (5, 15), (3, 15)], ids=["code points", "UTF-16", "mixed"])
def test_quotes_show_the_unit(save, read, report, kind, ada, oslo):
    assert read(saved(save, kind, [(ada, ada + 3, "Ada"), (oslo, oslo + 4, "Oslo")])) == EXPECTED
    assert report.warnings == []


def test_span_without_a_quote_counts_as_its_neighbours_do(save, read):
    assert read(saved(save, "spans", [(5, 8, "Ada"), (15, 19, "")])) == EXPECTED


@pytest.mark.parametrize("kind", ["brat", "pubtator", "label-studio", "spans", "entities"])
def test_quote_may_lack_signs_and_capitals(save, read, report, kind):
    assert read(saved(save, kind, [(3, 6, "Ada"), (3, 11, "ada in")])) == [(TEXT, [("Ada", "X"), ("Ada 🎉 in", "X")])]
    assert report.warnings == []


@pytest.mark.parametrize("kind", ["pubtator", "spans", "entities"])
def test_offsets_that_are_a_little_off_give_way_to_the_quote(save, read, kind):
    assert read(saved(save, kind, [(3, 5, "Ada"), (11, 15, "Oslo")])) == EXPECTED


def test_quote_that_is_not_at_its_offsets_is_refused(save, read):
    with pytest.raises(PyramidError, match=r"span 3-6 is 'Ada', not 'Oslo'.*--format offsets"):
        read(path := saved(save, "spans", [(3, 6, "Oslo")]))
    assert read(path, format="offsets") == [(TEXT, [("Ada", "X")])]


def test_units_of_a_prefix_give_its_length():
    units = [len(TEXT[:length].encode("utf-16-le")) // 2 for length in range(len(TEXT) + 1)]
    assert [from_units(TEXT, each) for each in units] == list(range(len(TEXT) + 1))
