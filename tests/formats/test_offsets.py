"""How a file without quotes counts its offsets."""

import pytest

from pyramid_ner import formats
from pyramid_ner.model import Document, PyramidError, Span


def line(text, key, *ranges):
    return {"text": text, key: [{"start": start, "end": end, "label": "X"} for start, end in ranges]}


def words(documents):
    return [phrase for _, spans in documents for phrase, _ in spans]


@pytest.mark.parametrize("key", ["spans", "entities"])
@pytest.mark.parametrize(
    ("ada", "oslo"), [((2, 5), (14, 18)), ((3, 6), (15, 19)), ((2, 4), (14, 17)), ((3, 5), (15, 18))]
)
def test_whole_words_show_the_count(save, read, report, key, ada, oslo):
    assert words(read(save("a.json", line("😀 Ada went to Oslo", key, ada, oslo)))) == ["Ada", "Oslo"]
    assert report.warnings == []


def test_count_holds_for_the_whole_file(save, read):
    rows = [line("Ada left Oslo", "label", (0, 2), (9, 12)), line("去北京了", "label", (1, 2))]
    assert words(read(save("a.json", rows))) == ["Ada", "Oslo", "北京"]


@pytest.mark.parametrize("key", ["spans", "entities"])
@pytest.mark.parametrize(
    ("text", "ranges", "expected"),
    [
        ("민수가 서울에 갔다", [(0, 2), (4, 6)], ["민수", "서울"]),
        ("北京人，上海话。", [(0, 2), (4, 6)], ["北京", "上海"]),
        ("Adas Oslo Rome Lima Bern", [(0, 3), (5, 9), (10, 14), (15, 19)], ["Ada", "Oslo", "Rome", "Lima"]),
        ("Oslo, Rome.", [(0, 4), (6, 10)], ["Oslo", "Rome"]),
    ],
)
def test_part_of_a_word_may_be_meant(save, read, key, text, ranges, expected):
    assert words(read(save("a.json", line(text, key, *ranges)))) == expected


def test_doubt_is_named_and_the_flag_settles_it(save, read):
    path = save("a.json", line("Adas and Bos", "entities", (0, 3), (9, 11)))
    with pytest.raises(PyramidError, match=r"is 'Ada', or 'Adas' if the ends include.*--format offsets-inclusive"):
        read(path)
    assert words(read(path, format="offsets")) == ["Ada", "Bo"]
    assert words(read(path, format="offsets-inclusive")) == ["Adas", "Bos"]
    assert words(read(save("b.json", line("Adas and Bos", "spans", (0, 3), (9, 11))))) == ["Ada", "Bo"]


def test_file_that_counts_in_two_ways_is_refused(save, read):
    rows = [line("😀 Ada left", "spans", each) for each in ((2, 5), (3, 6), (3, 6))]
    with pytest.raises(PyramidError, match=r"item 2: .* UTF-16 units.*--format offsets-utf-16"):
        read(save("a.json", rows))


def test_written_spans_that_cut_words_are_read_back_as_they_were(tmp_path):
    written = [Document("Ada left Oslo", (Span(0, 2, "X"), Span(9, 12, "X")))]
    formats.write(written, tmp_path / "a.jsonl", "jsonl")
    assert formats.read(tmp_path / "a.jsonl") == written
