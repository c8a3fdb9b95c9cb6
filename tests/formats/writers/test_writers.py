import json
import sys
from pathlib import Path

import pytest

from pyramid_ner.formats import write
from pyramid_ner.model import PyramidError
from pyramid_ner.model.text import Document, Span
from tests.commands import invoke


def line(text, *spans, **others):
    return {"text": text, "spans": [{"start": a, "end": b, "label": label} for a, b, label in spans]} | others


BANK = line("Bank of Rome, 50mg", (0, 12, "ORG"), (8, 12, "LOC"), (14, 16, "NUM"))


@pytest.fixture
def convert(save):
    return lambda lines, to, *flags: invoke("convert", save("in.json", lines), "--to", to, *flags)


def test_conll_has_a_column_for_each_level_outermost_first(convert):
    done = convert([BANK, line("No")], "conll")
    rows = "Bank B-ORG O\nof I-ORG O\nRome I-ORG B-LOC\n, O O\n50 B-NUM O\nmg O O\n\nNo O O\n\n"
    assert done.stdout == rows.replace(" ", "\t")
    assert done.stderr.startswith("warning: 1 text written as tokens, without the original spacing (in.json, line 2")


def test_tokenised_text_keeps_its_tokens(save):
    rows = "IL-2\tB-P\nIL-4\tB-P\n-LRB-\tO\n@home\tO\nU.S.\tB-LOC\n.\tO\n\n"
    done = invoke("convert", save("a.conll", rows), "--to", "conll")
    assert (done.stdout, done.stderr) == (rows, "")


@pytest.mark.parametrize(("name", "kept"), [("a.conll", ["-LRB-"]), ("a.tsv", [])])
def test_no_token_is_a_formula(convert, name, kept):
    convert([line("""Rome =1+1 @SUM(A1) -2+cmd|'/C'!A0 "=A1" -LRB-""", (0, 4, "LOC"))], "conll", "--out", name)
    tokens = [row.split("\t")[0] for row in Path(name).read_text().splitlines()]
    assert [each for each in tokens if each[1:] and each[0] in '=+-@"'] == kept


def test_hugging_face_rows_keep_the_keys_that_make_a_column(convert):
    done = convert([BANK | {"id": 1, "note": 1, "hash": 1}, line("No", id=2, note="x", hash=2**64)], "hugging-face")
    assert json.loads(done.stdout.splitlines()[0]) == {
        "id": 1,
        "text": BANK["text"],
        "tokens": ["Bank", "of", "Rome", ",", "50", "mg"],
        "ner_tags": ["B-ORG", "I-ORG", "I-ORG", "O", "B-NUM", "O"],
        "ner_tags_2": ["O", "O", "B-LOC", "O", "O", "O"],
    }
    assert "2 texts written without `hash`, `note`" in done.stderr


@pytest.mark.parametrize("text", ["Bank of\r\nRome", "Bank of\r Rome", "Bank of \fRome"])
def test_brat_files_are_named_by_id_and_spans_cut_at_line_breaks(convert, text):
    convert([line(text, (0, 13, "ORG"), id="bank")], "brat", "--out", "out")
    assert Path("out/bank.txt").read_bytes() == text.encode()
    assert Path("out/bank.ann").read_text() == "T1\tORG 0 7;9 13\tBank of Rome\n"
    assert Path("out/annotation.conf").read_text().startswith("[entities]\nORG\n")


@pytest.mark.parametrize("ids", [["../up", "b"], ["a", "A"], [None, "b"], [".hidden", "b"]])
def test_ids_that_cannot_name_files_give_way_to_numbers(convert, ids):
    convert([BANK | {"id": each} for each in ids], "brat", "--out", "out")
    assert sorted(map(str, Path().rglob("*.ann"))) == ["out/000001.ann", "out/000002.ann"]


def test_flat_keeps_the_outermost_spans_and_the_relations_between_them(convert):
    relations = [{"head": 1, "tail": 0, "label": "in"}, {"head": 0, "tail": 2, "label": "has"}]
    crossing = line("a b c d", (0, 3, "X"), (2, 7, "Y"), (2, 7, "Z"))
    done = convert([BANK | {"relations": relations}, crossing], "jsonl", "--flat")
    assert [*map(json.loads, done.stdout.splitlines())] == [
        line(BANK["text"], (0, 12, "ORG"), (14, 16, "NUM"), relations=[{"head": 0, "tail": 1, "label": "has"}]),
        line("a b c d", (2, 7, "Y")),
    ]
    assert "3 spans left out by --flat" in done.stderr and "1 relation left out with its span" in done.stderr


def test_all_that_a_format_cannot_hold_is_counted(convert):
    first = line("Bank of Rome \ud800", (0, 5, "Two words"), (4, 5, "X"), id=1, unknown_labels=["Date"])
    first["spans"][0]["score"] = 0.5
    first["relations"] = [{"head": 0, "tail": 0, "label": "is"}]
    done = convert([first, line(" ")], "conll")
    assert done.stdout.startswith("Bank\tB-Two_words\nof\tO\n")
    assert {each.partition(" (in.json")[0].removeprefix("warning: ") for each in done.stderr.splitlines()} == {
        "1 text written with U+FFFD in place of half a character",
        "1 span trimmed of white space",
        "1 span left out: blank",
        "1 span written without `score`",
        "1 text written without `id`, `relations`, `unknown_labels`",
        "1 relation left out: the format has none",
        "1 span of 'Two words' written as 'Two_words': a label must be one word",
        "1 text left out: blank",
    }


def test_two_labels_never_become_one(convert):
    with pytest.raises(PyramidError, match="'a b' and 'a_b' would both be 'a_b'"):
        convert([line("x y", (0, 1, "a b"), (2, 3, "a_b"))], "conll")


def test_unlabelled_texts_do_not_become_texts_without_entities(save):
    paths = save("a.txt", "Rome"), save("b.jsonl", line("No"))
    assert invoke("convert", *paths, "--to", "conll").stdout == "No\tO\n\n"
    with pytest.raises(PyramidError, match="no labelled text to write as conll; 1 text left out: plain text"):
        invoke("convert", paths[0], "--to", "conll")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("spacy", "name a file with --out"),
        ("brat", "name a folder with --out"),
        ("brat --out in.json", "which is a file"),
        ("conll --out no/a.conll", "name a file in a folder that exists"),
        ("conll --out in.json", "one of the files to read"),
        ("brat --out old", "holds other texts, such as a.ann"),
        ("jsonl --split 80/10/10", "a split cannot be printed"),
        ("jsonl --group-by doc", "give --split too"),
    ],
)
def test_output_that_cannot_work_is_refused_and_nothing_is_changed(convert, save, flags, cause):
    save("old/a.ann", "")
    with pytest.raises(PyramidError, match=cause):
        convert([BANK], *flags.split())
    assert sorted(map(str, Path().rglob("*.*"))) == ["in.json", "old/a.ann"]
    assert json.loads(Path("in.json").read_text()) == [BANK]


@pytest.mark.parametrize(("extra", "to", "name"), [("spacy", "spacy", "a"), ("datasets", "hugging-face", "a.parquet")])
def test_missing_extra_is_named(convert, monkeypatch, extra, to, name):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(PyramidError, match=rf"\[{extra}\]"):
        convert([BANK], to, "--out", name)


def test_python_writes_documents_and_warns_of_losses(tmp_path):
    documents = [Document("Bank of Rome", (Span(0, 12, "ORG"), Span(8, 12, "LOC")), frozenset({"Date"}))]
    with pytest.warns(UserWarning, match=r"1 span left out by --flat.*\(documents, item 1\)"):
        write(iter(documents), str(path := tmp_path / "a"), "jsonl", flat=True)
    assert json.loads(path.read_text()) == line("Bank of Rome", (0, 12, "ORG"), unknown_labels=["Date"])
    write([Document("Rome", (Span(0, 4, "LOC", 0.7),))], path, "label-studio")
    assert json.loads(path.read_text())[0]["predictions"][0]["result"][0]["score"] == 0.7
    with pytest.raises(PyramidError, match="item 1: span 0-9 does not lie in the text"):
        write([Document("Rome", (Span(0, 9, "LOC"),))], path, "jsonl")
    with pytest.raises(PyramidError, match="choose one of jsonl, label-studio"):
        write(documents, path, "xml")


def test_text_of_a_brat_pair_is_not_replaced(save):
    text, annotations = save("a.txt", "Rome"), save("a.ann", "T1\tLOC 0 4\tRome")
    for named in (text, annotations, "."):
        with pytest.raises(PyramidError, match="one of the files to read"):
            invoke("convert", named, "--to", "conll", "--out", text)


def test_brat_replaces_only_the_annotations_of_the_same_texts(convert):
    convert([line("Rome")], "brat", "--out", "out")
    convert([line("Rome", (0, 4, "LOC")), BANK], "brat", "--out", "out")
    with pytest.raises(PyramidError, match=r"holds other texts, such as 000001\.txt"):
        convert([line("Oslo"), BANK], "brat", "--out", "out")
    assert Path("out/000001.ann").read_text() == "T1\tLOC 0 4\tRome\n"


def test_replaced_file_stays_private(convert, save):
    (path := save("a.conll", "")).chmod(0o600)
    convert([BANK], "conll", "--out", path)
    assert path.stat().st_size and path.stat().st_mode & 0o777 == 0o600
