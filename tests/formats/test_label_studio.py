import csv
import io
import json
from pathlib import Path

import pytest

from demo.project import unmark
from pyramid_ner import formats
from pyramid_ner.formats import files
from pyramid_ner.formats.entries import Report
from pyramid_ner.model import PyramidError
from pyramid_ner.model.text.spans import Document, Span
from tests.messages import annotated
from tests.needs import shared


def region(start, end, *labels, to="text", **value):
    return {"type": "labels", "to_name": to, "value": {"start": start, "end": end, "labels": labels} | value}


def task(data, *regions, **annotation):
    data = data if isinstance(data, dict) else {"text": data}
    return {"data": data, "annotations": [{"result": regions} | annotation]}


def as_csv(rows):
    table = io.StringIO()
    writer = csv.DictWriter(table, sorted({name for row in rows for name in row}), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, list) else v for k, v in row.items()} for row in rows)
    return table.getvalue()


@pytest.mark.parametrize(
    ("name", "texts", "spans", "blank_edges"),
    [
        ("sciencemuseum_export_2020.json", 261, 663, 4),
        ("labic_export_2026.json", 13, 39, 9),
        ("neotoma_storage_annotation.json", 1, 7, 0),
    ],
)
def test_published_exports_are_read_in_full(read, report, name, texts, spans, blank_edges):
    documents = read(shared(f"label-studio/users-files/{name}"))
    phrases = [phrase for _, found in documents for phrase, _ in found]
    assert (len(documents), len(phrases), sum(each != each.strip() for each in phrases)) == (texts, spans, blank_edges)
    assert report.warnings == []


def test_only_what_a_person_submitted_or_imported_is_labelled(save, read, report):
    tasks = [
        task("skipped", region(0, 1, "A"), was_cancelled=True),
        {"data": {"text": "skipped"}, "completions": [{"skipped": True, "result": []}]},
        task("copied", region(0, 1, "A"), parent_prediction=4),
        {"data": {"text": "open"}, "predictions": [{"result": [region(0, 1, "A")]}]},
        task("accepted", region(0, 1, "A"), parent_prediction=4, lead_time=2.5),
        task("nothing"),
    ]
    path = save("a.json", json.dumps(tasks))
    assert read(path) == [("accepted", [("a", "A")]), ("nothing", [])]
    assert report.warnings == [
        "2 texts left out: skipped (first: a.json, line 1, item 1)",
        "1 text left out: an unchecked copy of a prediction (a.json, line 1, item 3)",
        "1 text left out: not annotated (a.json, line 1, item 4)",
    ]
    assert len(files.read([path], Report(wants_labels=False))) == 6


@pytest.mark.parametrize(("ground_truth", "label"), [(False, "A"), (True, "B")])
@pytest.mark.parametrize("stored", [False, True])
def test_ground_truth_wins_and_no_order_breaks_a_tie(save, read, report, ground_truth, label, stored):
    about = {"id": 1, "data": {"text": "a"}}
    annotations = [
        {"id": 1, "result": [region(0, 1, "A")], "updated_at": "2026-01-01T00:00:00Z"},
        {"id": 2, "result": [region(0, 1, "B")], "updated_at": "2026-01-02T00:00Z", "ground_truth": ground_truth},
        {"id": 3, "result": [], "updated_at": "2026-01-03T00:00:00Z", "was_cancelled": True},
    ]
    for record in (
        [each | {"task": about} for each in annotations] if stored else [about | {"annotations": annotations}]
    ):
        save(f"in/{record['id']}", record)
    assert read(Path("in")) == [("a", [("a", label)])]
    assert report.warnings[0].startswith(f"{1 + ground_truth} annotation")


def test_annotations_of_a_task_are_merged_by_a_vote_for_each_span(save, read):
    results = [[region(0, 1, "A"), region(2, 3, "B")], [region(0, 1, "A", "C")], [region(2, 3, "B"), region(0, 1, "A")]]
    task = {"data": {"text": "a b"}, "annotations": [{"result": result} for result in results]}
    assert read(save("a.json", [task])) == [("a b", [("a", "A"), ("b", "B")])]


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_rows_of_a_task_are_one_text_and_an_open_task_is_none(save, read, report, name):
    text = 'Köln, "a"\r\nOslo'
    oslo = {"start": 11, "end": 15, "text": "Oslo", "labels": ["LOC"]}
    done = {"annotation_id": 1, "lead_time": 2.5, "updated_at": "2026-01-01T00:00:00Z"}
    rows = [
        done | {"id": 1, "body": text, "label": [oslo | {"labels": ["old"]}], "mood": "not sure"},
        done | {"id": 1, "body": text, "label": [oslo], "role": [oslo | {"labels": ["X"]}], "updated_at": "2026-02-01"},
        done | {"id": 2, "body": "nothing", "updated_at": "1/2/26 0:00"},
        {"id": 3, "body": "open", "annotation_id": None, "lead_time": None},
        done | {"id": 1, "body": "joined"},
    ]
    found = read(save(name, as_csv(rows) if name == "a.csv" else rows))
    assert found == [(text, [("Oslo", "LOC"), ("Oslo", "X")]), ("nothing", []), ("joined", [])]
    assert [each.split(" (")[0] for each in report.warnings] == [
        "1 task with several annotations, merged by a vote for each span",
        "1 text left out: not annotated",
    ]


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_row_that_may_be_a_copy_of_a_prediction_needs_the_flag_unless_a_person_outvotes_it(save, read, name):
    def saved(*rows):
        return save(name, as_csv(rows) if name == "a.csv" else list(rows))

    oslo = {"start": 0, "end": 4, "text": "Oslo", "labels": ["LOC"]}
    untimed = {"id": 1, "text": "Oslo", "label": [oslo], "annotation_id": 1, "annotator": 1, "lead_time": None}
    with pytest.raises(PyramidError, match=r"export as JSON.*--format label-studio"):
        read(path := saved(untimed))
    assert formats.read(path, format="label-studio") == [Document("Oslo", (Span(0, 4, "LOC"),))]
    assert len(files.read([path], Report(wants_labels=False))) == 1
    timed = untimed | {"label": [oslo | {"labels": ["ORG"]}], "annotation_id": 2, "annotator": 2, "lead_time": 3}
    assert read(saved(untimed, timed)) == [("Oslo", [("Oslo", "ORG")])]


@pytest.mark.parametrize(("labelled", "saved"), [("\n", "\r\n"), ("\r\n", "\n"), ("\xf6 ", "o\u0308 ")])
def test_line_breaks_and_accents_that_saving_changed_are_put_back(save, read, labelled, saved):
    text = f"a{labelled}Oslo"
    row = {"text": f"a{saved}Oslo", "label": [region(len(text) - 4, len(text), "LOC", text="Oslo")["value"]]}
    assert read(save("a.csv", as_csv([row]))) == [(text, [("Oslo", "LOC")])]


def test_text_longer_than_the_csv_modules_limit_is_read(save, read):
    row = {"text": "a " * 100_000 + "Oslo", "label": [region(200_000, 200_004, "LOC")["value"]]}
    assert read(save("a.csv", as_csv([row]))) == [(row["text"], [("Oslo", "LOC")])]


def test_lone_field_is_the_text_and_offsets_may_be_spelled_otherwise(save, read):
    assert read(save("a.json", [task({"body": "In Oslo"}, region("3", 7.0, "A"))])) == [("In Oslo", [("Oslo", "A")])]


def test_unusable_results_are_counted_and_the_tasks_other_spans_count(save, read, report):
    results = region(0, 4, "A", "B"), region(2, 99, "A"), region(0, 4), {"type": "relation"}
    assert read(save("a.json", [task("Oslo", *results)])) == [("Oslo", [("Oslo", "A"), ("Oslo", "B")])]
    assert [each.removesuffix(" (a.json, line 2, item 1)") for each in report.warnings] == [
        "1 span left out: without offsets or labels",
        "1 span left out: past the end of the text or otherwise outside it",
    ]


def test_each_labelled_field_is_found_by_the_quotes_and_other_data_passes_through(save, report):
    data = {"text": "a note", "head": "Oslo", "page": {"body": "In Rome"}}
    regions = region(0, 4, "A", to="one", text="Oslo"), region(3, 7, "A", to="two", text="Rome")
    entries = files.read([save("a.json", [task(data | {"url": "/a"}, *regions) | {"id": 7}, task(data)])], report)
    assert [(each.record["text"], len(each.record["spans"])) for each in entries] == [
        ("Oslo", 1),
        ("In Rome", 1),
        ("Oslo", 0),
        ("In Rome", 0),
    ]
    assert (entries[0].record["id"], entries[0].record["url"]) == (7, "/a")


def test_text_that_looks_like_a_path_stays_text_and_a_path_is_left_out(save, read, report):
    tasks = [task("/etc/hosts", region(1, 4, "A", text="etc")), task("/data/upload/1/a.txt", region(0, 4, "A"))]
    assert read(save("a.json", tasks)) == [("/etc/hosts", [("etc", "A")])]
    assert report.warnings[0].startswith("1 task left out: a path or URL in place of the text")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (task("/data/upload/3/a.txt", region(0, 4, "A")), "the tasks hold only paths or URLs"),
        (task({"file": "s3://b/a b.txt", "by": "x"}, region(0, 4, "A", text="Oslo")), "the tasks hold only paths"),
        ({"text": "https://example.com/a", "label": [region(0, 4, "A")["value"]]}, "the tasks hold only paths"),
        (task("/data/a.html", region("/p[1]", "/p[1]", "A", startOffset=0)), "found no page that the regions fit"),
        (task({"a": "x", "b": "y"}), r"found no text among the task's fields \['a', 'b'\]"),
        (task({"text": None, "by": "x"}, region(0, 1, "A", text="a")), "found no text among"),
        ({"data": {"text": "a"}, "annotations": 3}, "annotations: Input should be a valid list"),
    ],
)
def test_export_that_cannot_be_used_is_explained(save, read, record, message):
    with pytest.raises(PyramidError, match=f"a.json, line 2, item 1: {message}"):
        read(save("a.json", [record]))


@pytest.mark.parametrize(
    ("marks", "winner"),
    [
        pytest.param([(1, "{P Rome} "), (1, "{P Rome} "), (2, "{E Rome} ")], "Event", id="one annotator has one vote"),
        pytest.param([(1, "{P Rome }"), (2, "{P Rome} "), (3, "{E Rome} ")], "Place", id="a blank edge is ignored"),
    ],
)
def test_export_and_server_count_the_same_vote(backend, save, read, marks, winner):
    events = [
        annotated(number, unmark(text), task=1, at=number, completed_by=annotator)
        for number, (annotator, text) in enumerate(marks, 1)
    ]
    backend.send(*events)
    annotations = [event["annotation"] for event in events]
    rows = [
        {"id": 1, "text": "Rome ", "annotation_id": each["id"], "annotator": each["completed_by"], "lead_time": 2.5}
        | {"label": [region["value"] for region in each["result"]], "updated_at": each["updated_at"]}
        for each in annotations
    ]
    assert backend.documents() == [Document("Rome ", (Span(0, 4, winner),))]
    for path in (save("a.json", [events[0]["task"] | {"annotations": annotations}]), save("a.csv", as_csv(rows))):
        assert read(path) == [("Rome ", [("Rome", winner)])]


def test_text_is_found_inside_a_cell_of_json(save, read):
    row = {"annotation_id": 1, "doc": json.dumps({"src": "web", "body": "In Oslo"})}
    row["label"] = [region(3, 7, "LOC", text="Oslo")["value"]]
    assert read(save("a.csv", as_csv([row]))) == [("In Oslo", [("Oslo", "LOC")])]


def test_quote_of_a_selection_that_was_widened_to_words_still_shows_the_field(save, read, report):
    data = {"by": "someone else", "content": "Ada Berg left"}
    assert read(save("a.json", [task(data, region(0, 8, "A", text="a Be"))])) == [
        ("Ada Berg left", [("Ada Berg", "A")])
    ]
    assert report.warnings == []


def test_span_whose_text_has_been_changed_is_left_out(save, read, report):
    regions = region(0, 3, "A", text="Ada"), region(9, 13, "A", text="Oslo")
    assert read(save("a.json", [task("Ada then left Oslo", *regions)])) == [("Ada then left Oslo", [("Ada", "A")])]
    assert report.warnings[0].startswith("1 span left out: the text has other words at its position")


@pytest.mark.parametrize("quote", [{"text": "Oslo"}, {}])
def test_each_turn_of_a_repeater_is_a_text(save, read, quote):
    turns = [{"who": "Oslo", "text": text} for text in ("Oslo?", "Oslo!", "Yes")]
    tasks = [task({"title": "Call", "turns": turns}, region(0, 4, "A", to="t_1", **quote)), task({"turns": turns[2:]})]
    assert read(save("a.json", tasks)) == [("Oslo?", []), ("Oslo!", [("Oslo", "A")]), ("Yes", []), ("Yes", [])]


def test_taxonomy_marks_spans_with_its_paths_unless_it_describes_one(save, read):
    town, poet = (
        {"start": 7, "end": 11, "taxonomy": [["Place", "Town"]]},
        {"start": 0, "end": 3, "taxonomy": [["Poet"]]},
    )
    results = region(0, 3, "PER"), {"type": "taxonomy", "value": poet}, {"type": "taxonomy", "value": town}
    row = {"text": "Ada in Oslo", "label": [results[0]["value"]], "job": [poet], "kind": [town]}
    for record in (task("Ada in Oslo", *results), row):
        assert read(save("a.json", [record])) == [("Ada in Oslo", [("Ada", "PER"), ("Oslo", "Place / Town")])]


def test_text_field_settles_which_field_is_meant(save, read, report):
    assert read(save("a.json", [task({"a": "x", "b": "y"}, region(0, 1, "A"))]), text_field="b") == [
        ("y", [("y", "A")])
    ]
    regions = region(0, 1, "A", to="one", text="x"), region(0, 1, "B", to="two", text="y")
    assert read(save("a.json", [task({"a": "x", "b": "y"}, *regions)]), text_field="$b") == [("y", [("y", "B")])]
    assert report.warnings[0].startswith("1 span left out: on another field than --text-field")
