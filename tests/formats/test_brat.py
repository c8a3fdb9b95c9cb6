from pathlib import Path

import pytest

from pyramid_ner.model import PyramidError
from tests.needs import shared


@pytest.mark.parametrize("names", [["in"], ["in/a.ann"], ["in/a.txt"], ["in/a.ann", "in/a.txt"]])
def test_pair_is_read_once_by_any_name_and_what_is_left_out_is_counted(save, read, report, names):
    save("in/a.txt", "New\nYork and Oslo")
    save(
        "in/a.ann", "T1\tLOC 0 3;4 8\tNew York\nT2\tX 0 3;13 17\tNew Oslo\nR1\tNear Arg1:T1 Arg2:T2\nT3\tA 4 8\tYork\n"
    )
    assert read(*map(Path, names)) == [("New\nYork and Oslo", [("New\nYork", "LOC"), ("York", "A")])]
    assert report.warnings == [
        "1 span left out: discontinuous (in/a.ann, line 2)",
        "1 relation left out: not on spans that were read (in/a.ann, line 3)",
    ]


@pytest.mark.parametrize(("start", "text"), [(2, "a\nOslo"), (3, "a\r\nOslo"), (4, "\ufeffa\r\nOslo")])
def test_offsets_may_or_may_not_count_what_windows_added(save, read, start, text):
    save("a.txt", "a\r\nOslo".encode("utf-8-sig"))
    path = save("a.ann", f"T1\tLOC {start} {start + 4}\tOslo\r\n".encode("utf-16"))
    assert read(path) == [(text, [("Oslo", "LOC")])]


def test_empty_annotation_file_is_a_text_without_entities(save, read):
    save("a.txt", "Nothing")
    assert read(save("a.ann", "")) == [("Nothing", [])]


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("a.ann", "T1\tLOC 1 5\tOslo", "a.ann, line 1: span 1-5 of a.txt is 'slo ', not 'Oslo'"),
        ("a.ann", "T1\tLOC 0 50\tOslo", r"a.ann, line 1: span 0-50 does not lie in a.txt \(7 characters\)"),
        ("a.ann", "\nT1\tLOC 0\tOslo", "a.ann, line 2: not a brat span"),
        ("b.ann", "", "b.ann: its text, b.txt, is not beside it"),
    ],
)
def test_bad_line_is_named(save, read, name, line, message):
    save("a.txt", "Oslo is")
    with pytest.raises(PyramidError, match=message):
        read(save(name, line))


def test_litbank_is_read_in_full(read, report):
    documents = read(shared("corpora/litbank/brat"))
    assert (len(documents), sum(len(spans) for _, spans in documents), report.warnings) == (3, 537, [])
