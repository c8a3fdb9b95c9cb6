import json
from collections import Counter
from pathlib import Path

import pytest

from pyramid_ner.formats.writers.splits import Shares
from pyramid_ner.model import PyramidError
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.text import Document
from tests import corpus, messages
from tests.commands import invoke

PARTS = ("train", "dev", "test")


def rows(count):
    return [{"text": f"Text {number}", "spans": [], "meta": {"Doc": number // 5}} for number in range(count)]


def placed(folder):
    """Each text with its part."""
    lines = ((part, line) for part in PARTS for line in Path(folder, f"{part}.jsonl").read_text().splitlines())
    return {(json.loads(line)["text"], part) for part, line in lines}


@pytest.fixture
def split(save):
    def run(records, *flags, shares="80/10/10", to="jsonl"):
        run.done = invoke("convert", save("in.json", records), "--to", to, "--split", shares, "--out", "out", *flags)
        return placed("out") if to == "jsonl" else None

    return run


@pytest.mark.parametrize("flags", [[], ["--group-by", "meta.doc"]])
def test_text_keeps_its_part_as_the_corpus_grows_and_whatever_the_order(split, flags):
    few, many = split(rows(100), *flags), split(rows(2000)[::-1], *flags)
    assert few < many and len(many) == 2000
    sizes = Counter(part for _, part in many)
    assert [sizes[part] / 2000 for part in PARTS] == pytest.approx([0.8, 0.1, 0.1], abs=0.04)


def test_test_part_is_what_the_loop_holds_out(split):
    assert all((part == "test") == is_held_out(text) for text, part in split(rows(300)))


def test_duplicates_stay_together_whatever_their_spacing(split):
    found = dict(split([*rows(100), *(row | {"text": f" {row['text']}\n"} for row in rows(100))]))
    assert all(part == found[text.strip()] for text, part in found.items())


def test_group_stays_together_and_follows_an_earlier_one_with_which_it_shares_a_text(split):
    before = dict(split(rows(200), "--group-by", "meta.Doc"))
    assert all(before[f"Text {number}"] == before[f"Text {number // 5 * 5}"] for number in range(200))
    later = [row | {"meta": {"Doc": f"new {n // 5}"}} for n, row in enumerate(rows(200))]
    later += [{"text": f"New {n}", "spans": [], "meta": {"Doc": f"new {n}"}} for n in range(40)]
    later += [{"text": f"Typed {n}", "spans": [], "meta": {"Doc": f" {n}"}} for n in range(40)]
    after = split([*rows(200), *later, {"text": "Alone", "spans": []}], "--group-by", "meta.Doc")
    assert set(before.items()) < after and len(after) == 281
    assert all((f"{kind} {n}", before[f"Text {5 * n}"]) in after for n in range(40) for kind in ("New", "Typed"))
    assert "moved to the part of an earlier group" in split.done.stderr and "1 text in no group" in split.done.stderr


def test_unknown_key_is_refused_with_those_that_there_are(split):
    with pytest.raises(PyramidError, match=r"cannot group by 'patient', which no text has: .* meta\.Doc"):
        split(rows(3), "--group-by", "patient")


def test_empty_part_is_warned_of(split):
    split(rows(1))
    assert split.done.stderr.count("is empty: there are too few texts") == 2


def test_earlier_part_that_now_has_no_share_may_not_repeat_the_others(split):
    before = split(rows(100))
    with pytest.raises(PyramidError, match=r"dev\.jsonl holds texts that would now be in another part too"):
        split(rows(50), shares="80/0/20")
    assert placed("out") == before


def test_parts_have_the_same_columns(split):
    nested = {"text": "a b", "spans": [{"start": 0, "end": end, "label": "X"} for end in (1, 3)]}
    split([nested, *rows(50)], to="conll")
    assert {Path(f"out/{part}.conll").read_text().splitlines()[0].count("\t") for part in PARTS} == {2}


@pytest.mark.parametrize("written", ["80/10/10", "0.8/0.1/0.1", "80, 10, 10", "80%:10%:10%", "80-10-10"])
def test_shares_may_be_typed_in_several_ways(written):
    assert Shares.parse(written) == (0.8, 0.1, 0.1)


@pytest.mark.parametrize("written", ["80/20", "80/10/5", "110/-5/-5", "a/b/c", "", "0/0/0", "nan/1/1"])
def test_other_shares_are_refused(written):
    with pytest.raises(PyramidError, match="add up to 100"):
        Shares.parse(written)


def test_export_groups_by_the_tasks_data_and_puts_the_test_set_in_test(backend, tmp_path):
    for number in range(1, 61):
        event = messages.annotated(number, Document(f"Text {number}"))
        event["task"]["data"]["patient"] = f"p{number // 3}"
        backend.send(event)
    where = "--project", 1, "--data-dir", tmp_path / "data"

    def export(key="patient"):
        invoke("export", *where, "--split", "50/25/25", "--group-by", key, "--out", tmp_path / "out")
        return dict(placed(tmp_path / "out"))

    before = export()
    assert len({(number // 3, before[f"Text {number}"]) for number in range(1, 61)}) == 21
    assert set(before.values()) == set(PARTS)
    number = next(number for number in range(3, 60, 3) if before[f"Text {number}"] == "train")
    invoke("test-set", *where, corpus.write_jsonl(tmp_path / "fixed.jsonl", [Document(f"Text {number}")]))
    assert export() == before | {f"Text {number + step}": "test" for step in range(3)}
    with pytest.raises(PyramidError, match="choose one of patient, task, text"):
        export("doc")


def test_part_without_a_share_keeps_texts_from_elsewhere(split, save):
    save("out/dev.jsonl", '{"text": "Our own", "spans": []}')
    assert ("Our own", "dev") in split(rows(100), shares="80/0/20")
    assert not split.done.stderr
