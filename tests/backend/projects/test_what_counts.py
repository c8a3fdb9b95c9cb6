"""Which annotations are learned from, in the server and in an export alike."""

import json

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.cli.file_commands import read_documents
from tests import messages
from tests.messages import annotated

ROME, AS_EVENT = unmark("See {P Rome}"), unmark("See {E Rome}")
IMPORTED = {"ground_truth": True, "updated_by": None, "lead_time": None}


@pytest.mark.parametrize(
    ("first", "others", "winner"),
    [
        pytest.param(IMPORTED, [{"completed_by": 2}], AS_EVENT, id="an import loses to one person"),
        pytest.param(IMPORTED | {"lead_time": 9}, [{"completed_by": 2}], AS_EVENT, id="also with its file's lead time"),
        pytest.param({"updated_by": None, "at": 9}, [{"completed_by": 2}], AS_EVENT, id="or from an export"),
        pytest.param(IMPORTED | {"updated_by": 7}, [{"completed_by": 2}] * 2, ROME, id="but not once it is confirmed"),
        pytest.param({}, [{"completed_by": 2, "last_action": "rejected"}], ROME, id="a rejected one is left out"),
        pytest.param({}, [{"completed_by": 2, "last_action": "accepted"}], AS_EVENT, id="an accepted one is not"),
    ],
)
def test_vote(backend, tmp_path, first, others, winner):
    events = [
        annotated(1, ROME, **first),
        *(annotated(n, AS_EVENT, task=1, at=n, **e) for n, e in enumerate(others, 2)),
    ]
    backend.send(*events)
    (tmp_path / "a.json").write_text(
        json.dumps([events[0]["task"] | {"annotations": [e["annotation"] for e in events]}])
    )
    assert backend.documents() == read_documents([tmp_path / "a.json"]) == [winner]


def test_annotation_that_is_rejected_later_is_unlearned_until_it_is_mended(backend):
    counts = []
    for at, action in ((0, "submitted"), (0, "rejected"), (1, "updated")):
        backend.annotate([ROME], at=at, last_action=action)
        counts.append((backend.status()["annotations"], len(backend.predict(["Rome"])[0]["result"])))
    assert counts == [(1, 1), (0, 0), (1, 1)]


def test_ground_truth_of_an_annotator_who_is_left_out_still_counts(backend):
    backend.send(annotated(1, ROME, ground_truth=True), annotated(2, AS_EVENT), annotated(3, AS_EVENT, **IMPORTED))
    backend.set_options(leave_out_annotators=[1])
    assert (backend.documents(), backend.status()["annotations"]) == ([ROME], 1)


def test_long_list_of_labels_is_stored_once(backend):
    config = CONFIG.replace("</Labels>", "".join(f'<Label value="L{n}"/>' for n in range(1996)) + "</Labels>")
    backend.annotate([ROME] * 40, config=config)
    backend.database.scrub()
    assert (backend.settings.data_dir / "pyramid.sqlite3").stat().st_size < 400_000
    assert backend.documents() == [ROME] * 40


def test_figures_that_are_kept_up_equal_those_that_are_counted_anew(backend, make_backend):
    def suggest(task):
        body = messages.predict([ROME.text])
        backend.post("/predict", body | {"tasks": [body["tasks"][0] | {"id": task}]})

    backend.annotate([ROME])
    for task, change in (
        (2, annotated(2, ROME, at=1)),
        (3, annotated(3, AS_EVENT, at=2, completed_by=2)),
        (3, annotated(4, ROME, task=3, at=3, completed_by=3)),
        (3, annotated(3, ROME, at=4, completed_by=2)),
        (2, annotated(5, AS_EVENT, task=2, at=5, completed_by=4)),
        (9, messages.event("ANNOTATIONS_DELETED", annotations=[{"id": 4}])),
        (9, messages.event("TASKS_DELETED", tasks=[{"id": 3}])),
    ):
        suggest(task)
        backend.send(change)
        assert backend.status() == make_backend().status()
    status = backend.status()
    assert (list(status["work_saved"]["annotators"]), status["work_saved"]["edits"]) == (["1", "4"], 2)
    assert status["agreement"] == dict.fromkeys(["Event", "Place"], {"f1": 0, "f1_interval": [0, 1], "spans": 1})  # noqa: RUF024
