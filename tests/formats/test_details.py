"""Relations and attributes in files, and through `train`, `evaluate` and `predict`."""

import json
import re
from dataclasses import replace

import pytest

from pyramid_ner import formats
from pyramid_ner.backend.labelstudio.config import not_served, parse_config
from pyramid_ner.model import Attribute, Document, PyramidError, Relation, Span
from tests import clinic
from tests.commands import invoke
from tests.formats.test_label_studio import as_csv

RASH, ZOLVEX = Span(3, 7, "Effect"), Span(13, 19, "Drug")
LINE = {
    "text": "No rash from Zolvex .",
    "spans": [
        {"start": 13, "end": 19, "label": "Drug"},
        {"start": 3, "end": 7, "label": "Effect", "attributes": {"polarity": ["negated"]}},
    ],
    "relations": [{"head": 0, "tail": 1, "label": "causes"}],
}
SIMPLE = Document(LINE["text"], (RASH, ZOLVEX)).with_details(
    [Relation(ZOLVEX, RASH, "causes"), Attribute(RASH, "polarity", "negated")]
)
RICH = [
    SIMPLE,
    clinic.read(
        "{E {D Rome} rose} 😀 {D Oslo} | 2 in 1, 2 like 3, 3 like 2, 2 near 3, 1 how=fast, 1 how=mild, 3 new=true"
    ),
    clinic.read("{D Lima} alone"),
]


def test_json_lines_are_read_by_index(save):
    assert formats.read(save("a.jsonl", json.dumps(LINE))) == [replace(SIMPLE, spans=(ZOLVEX, RASH))]


@pytest.mark.parametrize(
    ("format_", "name"), [("jsonl", "a.jsonl"), ("label-studio", "a.json"), ("brat", "a"), ("dygie", "a.jsonl")]
)
def test_what_is_written_is_read_back(tmp_path, format_, name, recwarn):
    formats.write(RICH, tmp_path / name, format_)
    if format_ == "dygie":
        assert "3 spans written without `attributes`" in str(recwarn.pop().message)
    expected = [each.with_details(each.relations) for each in RICH] if format_ == "dygie" else RICH
    assert not recwarn and formats.read(tmp_path / name) == expected


def test_tasks_fit_the_config_that_is_advised(save):
    formats.write(RICH, path := save("a.jsonl", ""), "jsonl")
    done = invoke("convert", path, "--to", "label-studio")
    (tag,) = parse_config(config := re.search("<View>.*</View>", done.stderr)[0])
    assert tag.relations.labels == ("causes", "in", "like", "near") and not not_served(config)
    assert {each.control.name: each.control.multiple for each in tag.attributes} == {
        "how": True,
        "new": False,
        "polarity": False,
    }
    assert json.loads(done.stdout)[0]["data"] == {"text": SIMPLE.text}


def test_brat_as_its_editor_writes_it(save):
    save("a.txt", SIMPLE.text)
    lines = ["R1\tcauses Arg1:T2 Arg2:T1\t", "T1\tEffect 3 7\trash", "T2\tDrug 13 19\tZolvex", "A1\tNegation T1"]
    lines += ["M2\tSure T2 High", "*\tAlias T1 T2", "E1\tGive:T2", "A3\tNegation E1"]
    with pytest.warns(UserWarning) as warnings:
        (document,) = formats.read(save("a.ann", "\r\n".join(lines)))
    assert clinic.facts(document) == {
        ("relation: causes", "Zolvex", "rash"),
        ("relation: Alias", "Zolvex", "rash"),
        ("relation: Alias", "rash", "Zolvex"),
        ("attribute: Negation = true", "rash"),
        ("attribute: Sure = High", "Zolvex"),
    }
    assert [str(each.message).partition(" left")[0] for each in warnings] == ["1 brat line", "1 attribute"]


def test_dygie_counts_tokens_through_the_document(save):
    ner = [[], [[2, 2, "Effect"], [4, 4, "Drug"]]]
    line = {
        "doc_key": "d",
        "dataset": "clinic",
        "sentences": [["Hi"], SIMPLE.text.split()],
        "ner": ner,
        "relations": [[], [[4, 4, 2, 2, "causes"]]],
    }
    path = save("a.jsonl", json.dumps(line))
    assert formats.read(path)[1].relations == SIMPLE.relations
    assert json.loads(invoke("convert", path, "--to", "dygie").stdout) == line


def test_dygie_is_given_the_name_of_a_data_set(save):
    assert json.loads(invoke("convert", save("a.json", LINE), "--to", "dygie").stdout)["dataset"] == "default"


def test_dygie_may_have_more_items_after_a_label(save):
    ner, links = [[1, 1, "Effect", 0.9], [3.0, 3.0, "Drug"]], [[3, 3, 1, 1, "causes", "Hedged"]]
    path = save("a.json", {"sentences": [SIMPLE.text.split()], "ner": [ner], "relations": [links]})
    assert formats.read(path) == [SIMPLE.with_details(SIMPLE.relations)]


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_relations_ends_may_be_spelled_otherwise(save, name):
    line = LINE | {"relations": [{"head": 0.0, "tail": "1", "label": " causes"}]}
    path = save(name, as_csv([line]) if name == "a.csv" else line)
    assert formats.read(path)[0].details == SIMPLE.details
    assert '"head": 0, "tail": 1,' in invoke("convert", path, "--to", "jsonl").stdout


@pytest.mark.parametrize("format_", ["jsonl", "label-studio"])
def test_kinds_that_nobody_was_asked_for_are_kept(tmp_path, format_):
    written = [replace(SIMPLE, unasked=frozenset({"relation: treats", "attribute: route = oral"})), RICH[2]]
    formats.write(written, tmp_path / "a.json", format_)
    assert formats.read(tmp_path / "a.json") == written


def test_brat_stores_only_names_that_it_allows_and_they_are_read_back(tmp_path):
    spans = Span(0, 1, "地名"), Span(2, 3, "人名"), Span(4, 5, "Région / R&D")
    written = Document("a b c", spans).with_details([Relation(*spans[:2], "is in"), Attribute(spans[0], "sûr?", "né")])
    with pytest.warns(UserWarning, match="brat allows only"):
        formats.write([written], tmp_path, "brat")
    names = [line.split()[1] for line in (tmp_path / "000001.ann").read_text(encoding="utf-8").splitlines()]
    assert names == ["u5730u540d", "u4ebau540d", "Region___R_D", "is_in", "sur_"]
    assert formats.read(tmp_path) == [written]
    (tmp_path / "visual.conf").write_text("[labels]\nis_in | in")
    assert formats.read(tmp_path)[0].relations[0].label == "is_in"


def test_annotations_of_an_export_are_voted_on(save):
    backward = [*clinic.results(SIMPLE)[:-1], clinic.link("3-7", "13-19", "causes", direction="left")]
    results = clinic.results(SIMPLE), backward, clinic.results(SIMPLE.with_details([]))
    annotations = [{"completed_by": who, "result": each} for who, each in enumerate(results, 1)]
    with pytest.warns(UserWarning, match="merged by a vote"):
        assert formats.read(save("a.json", [{"data": {"text": SIMPLE.text}, "annotations": annotations}])) == [SIMPLE]


def test_index_past_the_spans_is_refused_and_other_tools_forms_are_counted(save):
    with pytest.raises(
        PyramidError, match="line 1: a relation leads from span 1 to span 2, but the 2 spans count from 0"
    ):
        formats.read(save("a.jsonl", json.dumps(LINE | {"relations": [{"head": 1, "tail": 2}]})))
    spans = [LINE["spans"][0] | {"attributes": [{"a": 1}]}, LINE["spans"][1] | {"attributes": {"polarity": "negated"}}]
    with pytest.warns(UserWarning) as warnings:
        (document,) = formats.read(
            save("a.jsonl", json.dumps(LINE | {"spans": spans, "relations": [{"head": 4, "child": 1}]}))
        )
    assert document.details == SIMPLE.attributes and len(warnings) == 2


def test_train_evaluate_and_predict(save, preset_file):
    formats.write(clinic.documents(), path := save("a.jsonl", ""), "jsonl")
    invoke("train", path, "--out", "model", "--preset", preset_file)
    figures = json.loads(invoke("evaluate", "model", path, "--json").stdout)
    assert (
        min(figures[sort][key] for sort in ("relations", "attributes") for key in ("precision", "recall", "f1")) > 0.95
    )
    assert re.search(r"causes +1.000", invoke("evaluate", "model", path).stdout)
    stale = json.dumps(LINE | {"text": "Rome gave rose."}) + "\n" + json.dumps(LINE | {"text": ""})
    found, empty = map(json.loads, invoke("predict", "model", save("b.jsonl", stale)).stdout.splitlines())
    assert [(each["head"], each["label"], each["tail"]) for each in found["relations"]] == [(0, "causes", 1)]
    assert found["spans"][1]["attributes"] == {"polarity": ["present"]} and empty["relations"] == []


@pytest.mark.parametrize("ends", [("a", "gone"), ("gone", "a")])
def test_relation_that_has_lost_either_end_is_counted(save, read, report, ends):
    value = {"start": 0, "end": 4, "text": "Rome", "labels": ["Place"]}
    region = {"id": "a", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    relation = {"type": "relation", "from_id": ends[0], "to_id": ends[1], "direction": "right"}
    file = save("a.json", [{"data": {"text": "Rome"}, "annotations": [{"result": [region, relation]}]}])
    assert read(file) == [("Rome", [("Rome", "Place")])]
    assert [each for each in report.warnings if each.startswith("1 relation left out: it does not join")]


def test_export_keeps_the_kinds_that_nobody_was_asked_for(backend, tmp_path):
    related = clinic.read("{D Oslo} gave {E rose}. | 1 causes 2")
    before = clinic.CONFIG.replace("Relations>", "View>")
    backend.send(clinic.annotated(1, related.with_details([]), before), clinic.annotated(2, related, at=1))
    invoke("export", "--project", 1, "--data-dir", tmp_path / "data", "--out", tmp_path / "a.jsonl")
    assert [each.unasked for each in formats.read(tmp_path / "a.jsonl")] == [{"relation: causes"}, set()]
