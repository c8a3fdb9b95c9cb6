import pytest

from pyramid_ner.model import PyramidError


def test_dygie_counts_tokens_through_the_document(save, read):
    document = {"sentences": [["Hi", "."], ["New", "York", "won"]], "ner": [[], [[2, 3, "LOC"], [3, 3, "X"]]]}
    assert read(save("a.json", document)) == [("Hi .", []), ("New York won", [("New York", "LOC"), ("York", "X")])]


def test_dygies_other_annotations_are_counted(save, read, report):
    read(save("a.json", {"sentences": [["It"]], "ner": [[]], "events": [[]], "clusters": [[[0, 0]]]}))
    assert report.warnings == ["1 document read without its 'clusters' (a.json, line 1)"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"tokens": ["a"], "entities": [{"entity_type": "A", "span": [0, 0]}]}, r"span \[0, 0\] is not a range"),
        ({"tokens": ["a"], "entities": [{"entity_type": "A", "span": [0, 2]}]}, r"span \[0, 2\] is not a range"),
        ({"tokens": ["a"], "entities": [{"span": [0, 1]}]}, "entities.0.entity_type: Field required"),
        ({"sentences": [["a"], ["b"]], "ner": [[], [[0, 0, "A"]]]}, r"span \[0, 0\] is not in its sentence"),
        ({"sentences": [["a"], ["b"]], "ner": [[]]}, "`ner` has 1 lists for 2 sentences"),
    ],
)
def test_bad_span_is_named(save, read, record, message):
    with pytest.raises(PyramidError, match=f"a.json, line 1: {message}"):
        read(save("a.json", record))


@pytest.mark.parametrize("record", [{"tokens": ["a"]}, {"sentences": [["a"]]}])
def test_tokens_alone_are_not_labelled(save, read, record):
    with pytest.raises(PyramidError, match="1 text left out: no `"):
        read(save("a.json", record))
