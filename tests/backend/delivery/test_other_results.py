"""What an annotation holds besides spans and details is passed on."""

import json

from pyramid_ner.model import Document
from tests import messages
from tests.commands import invoke

REGION = messages.region(0, 4, "Place")
RATING = {"from_name": "sure", "type": "rating", "value": {"rating": 4}}
COMMENT = {"from_name": "comment", "type": "textarea", "value": {"text": ["Hard one"]}}
BOX = {"id": "b", "from_name": "box", "to_name": "image", "type": "rectangle", "value": {"x": 1, "y": 2}}
RESULT = [
    REGION,
    REGION | RATING | {"value": {"start": 0, "end": 4, "text": "Oslo", "rating": 4}},
    COMMENT | {"id": "c", "to_name": "text", "origin": "manual"},
    BOX,
]


def kept(row):
    return row["spans"][0]["other_results"], row["other_results"]


def test_other_results_are_in_both_exports_and_are_read_back(backend, tmp_path):
    backend.send(messages.annotated(1, Document("Oslo is far"), result=RESULT))
    flags = "export", "--project", 1, "--data-dir", backend.settings.data_dir
    assert kept(json.loads(invoke(*flags).stdout)) == ([RATING], [COMMENT, BOX])

    said = invoke(*flags, "--to", "label-studio", "--out", path := tmp_path / "tasks.json").stderr
    assert '<Rating name="sure" toName="text" perRegion="true"/>' in " ".join(said.split())
    (task,) = json.loads(path.read_text())
    region, rating, *others = task["annotations"][0]["result"]
    assert (rating["id"], rating["value"]) == (region["id"], {"start": 0, "end": 4, "text": "Oslo", "rating": 4})
    assert others == [COMMENT | {"to_name": "text"}, BOX] and "other_results" not in task["data"]
    assert kept(json.loads(invoke("convert", path, "--to", "jsonl").stdout)) == ([RATING], [COMMENT, BOX])


def test_each_annotators_rating_is_kept_even_if_another_gave_the_same(backend):
    for number, stars in enumerate((4, 4, 2), 1):
        result = [RATING | {"to_name": "text", "value": {"rating": stars}}]
        backend.send(messages.annotated(number, Document("Oslo is far"), result=result, task=1, completed_by=number))
    row = json.loads(invoke("export", "--project", 1, "--data-dir", backend.settings.data_dir).stdout)
    assert [each["value"]["rating"] for each in row["other_results"]] == [4, 4, 2]


def test_result_on_a_span_that_lost_the_vote_stays_on_the_row(backend):
    for number, result in enumerate((RESULT[:2], [], []), 1):
        backend.send(messages.annotated(number, Document("Oslo is far"), result=result, task=1, completed_by=number))
    row = json.loads(invoke("export", "--project", 1, "--data-dir", backend.settings.data_dir).stdout)
    assert (row["spans"], row["other_results"]) == ([], RESULT[1:2])
