"""Every format, told from its content and read as people save it."""

import json
from pathlib import Path

import pytest

from pyramid_ner.formats import files
from pyramid_ner.model import PyramidError

TEXT = "Bank of Köln"
EXPECTED = [(TEXT, [(TEXT, "ORG"), ("Köln", "LOC")])]
REGIONS = [
    {"start": 0, "end": 12, "text": TEXT, "labels": ["ORG"]},
    {"start": 8, "end": 12, "text": "Köln", "labels": ["LOC"]},
]
RESULT = [{"type": "labels", "from_name": "label", "to_name": "text", "value": each} for each in REGIONS]
SPANS = [{"start": 0, "end": 12, "label": "ORG"}, {"start": 8, "end": 12, "label": "LOC"}]
ENTITIES = [{"entity_type": "ORG", "span": [0, 3]}, {"entity_type": "LOC", "span": [2, 3]}]
CELL = '"' + json.dumps(REGIONS).replace('"', '""') + '"'
SAMPLES = {
    "jsonl": json.dumps({"text": TEXT, "spans": SPANS, "data": {}, "tokens": []}),
    "export": json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": RESULT}]}], indent=1),
    "completions": json.dumps([{"data": {"text": TEXT}, "completions": [{"created_at": 16, "result": RESULT}]}]),
    "storage": json.dumps({"id": 2, "task": {"id": 1, "data": {"text": TEXT}}, "result": RESULT}, indent=1),
    "json-min": json.dumps([{"text": TEXT, "id": 1, "label": REGIONS, "annotation_id": 2}], indent=1),
    "old json-min": json.dumps([{"text": TEXT, "id": 1, "spans": REGIONS}]),
    "csv": f'"annotation_id","id","label","text"\n2,1,{CELL},"{TEXT}"',
    "semicolons": f"sep=;\nAnnotation ID;ID;Label;TEXT\n\n2.0;1;{CELL};{TEXT}\n;;;",
    "tsv": f"annotation_id\tid\tlabel\ttext\n2\t1\t{CELL}\t{TEXT}",
    "conll": "Bank B-ORG O\nof I-ORG O\nKöln I-ORG B-LOC",
    "pyramid": json.dumps([{"tokens": TEXT.split(), "entities": ENTITIES}], indent=1),
    "dygie": json.dumps({"sentences": [TEXT.split()], "ner": [[[0, 2, "ORG"], [2, 2, "LOC"]]]}),
}


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\r")]
)
def test_format_is_told_without_a_suffix_however_it_was_saved(save, read, report, kind, encoding, newline):
    content = f"\n{SAMPLES[kind]}\n\n".replace("\n", newline).encode(encoding)
    assert read(save("data", content)) == EXPECTED
    assert report.warnings == []


def test_folder_stands_for_its_files_and_names_what_it_passes_over(save, read, report):
    save("in/b.jsonl", '{"text": "b", "spans": []}')
    save("in/a.conll", SAMPLES["conll"])
    save("in/c.json", "")
    for name in ("in/.DS_Store", "in/annotation.conf", "in/logo.png", "in/old/d.jsonl"):
        save(name, b"\xff")
    save("in/LICENSE", "Free to use.")
    assert read(Path("in")) == [*EXPECTED, ("b", [])]
    assert report.warnings == [
        "1 file left out: read only if named (in/logo.png)",
        "1 folder left out: read only if named (in/old)",
        "1 file left out: empty (in/c.json)",
        "1 text left out: plain text (in/LICENSE, line 1)",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "It activates the B-cell",
        "Ele viu o gato",
        "O gato dorme",
        "Buy e-books",
        "Hello, I-95 is closed",
        "Vitamin O is fake",
        "Which token has this tag",
        "[1] A note",
        "{braces}",
        "Yes, text, and more",
    ],
)
def test_plain_text_gives_a_text_for_each_line(save, report, line):
    entries = files.read([save("a.txt", f"{line}\r\n\r\n{line}")], report)
    assert [entry.record for entry in entries] == [{"text": line}] * 2


@pytest.mark.parametrize("content", ["id,text,grade\n1,Good,O\n2,Bad,O", "text,token,label\nGood,a1,x\nBad,b2,y"])
def test_table_of_texts_is_not_taken_for_tokens(save, report, content):
    assert [entry.record["text"] for entry in files.read([save("a.csv", content)], report)] == ["Good", "Bad"]


def test_table_of_our_own_keys_is_read(save, read):
    cell = json.dumps(SPANS).replace('"', '""')
    assert read(save("a.csv", f'Text,Spans\n{TEXT},"{cell}"\nnone,[]')) == [*EXPECTED, ("none", [])]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Only words.", "no labelled text in a.txt; 1 text left out: plain text"),
        ("a.jsonl", " \n", "no labelled text in a.jsonl; 1 file left out: empty"),
        ("a.jsonl", '{"text": "a", "span": []}', "no labelled text in a.jsonl; 1 text left out: no `spans`"),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}]', "a.json, line 3: not valid JSON"),
        ("a.json", '[{"text": "a"},\n{"text": "a"}, {"txt": "b"}]', "a.json, line 2, item 3: text: Field required"),
        ("a.xlsx", b"PK\3\4", "a.xlsx: an archive or a workbook"),
        ("a.csv", "a,b\n1,2", "a.csv, line 1: no header"),
        ("a.csv", "annotation_id,text\n1,a\nTotal,", "a.csv, line 3: the annotation_id 'Total' is not a number"),
        ("a.csv", "text,Text\n1,2", "a.csv, line 1: two columns are named 'text'"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d', "a.csv, line 4: 3 cells under 2 columns"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c', "a.csv, line 3: not valid CSV"),
        ("a.csv", "text,label\na,[{'start': 0}]", "a.csv, line 2: the spans in column 'label' are not valid JSON"),
        ("a.csv", b"id,text\r1,K\xf6ln", "a.csv, line 2: not UTF-8"),
    ],
)
def test_bad_file_is_named_with_its_line_and_cause(save, read, name, content, message):
    with pytest.raises(PyramidError, match=message):
        read(save(name, content))
