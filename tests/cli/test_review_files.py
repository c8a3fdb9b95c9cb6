import json

import pytest

from demo.project import unmark
from pyramid_ner.formats import files
from pyramid_ner.formats.annotated import for_review
from pyramid_ner.formats.entries import Report
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.text.rows import as_fields
from tests import corpus, messages
from tests.commands import invoke

ROME, AS_EVENT = unmark("To {P Rome}."), unmark("To {E Rome}.")


def read(path):
    texts, efforts, names = for_review(files.read([path], Report(wants_each_annotation=True)))
    rows = [(each, names[each.id]["task"]) for text in texts for each in text.annotations]
    return len(texts), [(task, a.annotator, a.document, efforts[a.id].seconds) for a, task in rows]


def test_file_is_reviewed_without_a_server(preset_file, brief_preset_file, tmp_path):
    work, people = corpus.team(48), {1: "ann", 2: "bo", 3: "cy\x1b[2J"}
    rows = [
        {"id": f"row-{number}", "annotator": people[who], "text": given.text, **as_fields(given)}
        for number, (who, _, given) in enumerate(work)
    ]
    (path := tmp_path / "team.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = json.loads(invoke("review", path, "--json", "--preset", preset_file).stdout)
    assert [found["annotators"][0][name] for name in ("id", "name", "tasks")] == [people[3], people[3], 24]
    for each in found["findings"][:10]:
        _, right, given = work[int(each["task"].removeprefix("row-"))]
        assert right != given and (each["annotator"], each["text"]) == (
            people[3],
            given.text[each["start"] : each["end"]],
        )
    printed = invoke("review", path, "--preset", brief_preset_file, env={"COLUMNS": "200"}).stdout
    assert "cy\\x1b[2J" in printed and "\x1b[2J" not in printed


def test_each_annotation_of_an_export_is_read_apart_with_its_author(tmp_path):
    bodies = [messages.annotated(n, each, task=7, at=n, completed_by=n) for n, each in enumerate([ROME, AS_EVENT], 1)]
    bodies[1]["annotation"]["completed_by"] = {"id": 2, "email": "bo@example.org"}
    task = bodies[0]["task"] | {"annotations": [each["annotation"] for each in bodies]}
    (path := tmp_path / "export.json").write_text(json.dumps([task]))
    assert read(path) == (1, [(7, 1, ROME, 2.5), (7, "bo@example.org", AS_EVENT, 2.5)])
    rows = [
        {"id": 7, "text": ROME.text, "annotator": n, "annotation_id": n, "lead_time": 4, "label": [region["value"]]}
        for n, body in enumerate(bodies, 1)
        for region in body["annotation"]["result"]
    ]
    path.write_text(json.dumps(rows[::-1]))
    assert read(path) == (1, [(7, 1, ROME, 4), (7, 2, AS_EVENT, 4)])


def test_rows_without_an_id_are_numbered_and_a_key_may_have_any_letter_case(tmp_path):
    row = {"text": ROME.text, **as_fields(ROME)}
    rows = [
        row | {"Annotator": " Ann ", "lead_time": "12,5"},
        row | {"ground_truth": "no idea"},
        row | {"annotator": "ann"},
    ]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert read(path) == (2, [(1, "Ann", ROME, 12.5), (2, None, ROME, None), (3, "Ann", ROME, None)])


def test_too_little_to_review_is_refused(tmp_path):
    with pytest.raises(PyramidError, match="a review takes 20 spans in 3 or more texts"):
        invoke("review", corpus.write_jsonl(tmp_path / "few.jsonl", [ROME] * 30))
    with pytest.raises(PyramidError, match="give either files or --project"):
        invoke("review")


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        *((each, 1234.5) for each in ("1,234.5", "1.234,5", "1 234,5", "1\u202f234,5", "1'234.5")),
        ("1 234", 1234),
        ("1.234", 1.234),
        ("12.345.678", None),  # was 12.345678, or 123.45678
        ("#VALUE!", None),
    ],
)
def test_time_is_read_with_thousands_separators_or_else_is_unknown(tmp_path, written, seconds):
    (path := tmp_path / "rows.jsonl").write_text(json.dumps({"text": "Rome", "spans": [], "lead_time": written}))
    assert read(path)[1][0][-1] == seconds
