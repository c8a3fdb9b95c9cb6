import pytest

from demo.project import CONFIG, unmark
from tests import corpus
from tests.messages import annotated, event, key, setup

ROME, ROME_CORRECTED = unmark("We flew to {O Rome}."), unmark("We flew to {P Rome}.")
BULK = {"lead_time": None, "updated_by": None, "parent_prediction": 7}


def labels(backend):
    return [span.label for document in backend.documents() for span in document.spans]


def test_annotation_is_on_disk_when_the_webhook_is_answered(backend, make_backend):
    backend.annotate([ROME])
    (task,) = make_backend().stored()
    assert (task.data, task.submissions[0].result[0]["value"]["start"]) == ({"text": ROME.text}, 11)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_latest_form_wins_in_any_order_and_on_repeats(backend, order):
    events = [annotated(1, ROME), annotated(1, ROME_CORRECTED, "ANNOTATION_UPDATED", at=5)]
    backend.send(*[events[index] for index in order] * 2)
    assert labels(backend) == ["Place"]


@pytest.mark.parametrize(
    "deletion", [event("ANNOTATIONS_DELETED", annotations=[{"id": 1}]), event("TASKS_DELETED", tasks=[{"id": 10}])]
)
@pytest.mark.parametrize("deletion_first", [False, True])
def test_deleted_annotation_stays_deleted(backend, deletion, deletion_first):
    created = annotated(1, ROME, task=10)
    backend.send(*([] if deletion_first else [created]), deletion, created, annotated(2, ROME_CORRECTED))
    assert labels(backend) == ["Place"]
    assert backend.status()["annotations"] == 1


def test_skipped_annotation_is_not_trained_on(backend):
    backend.annotate([ROME], was_cancelled=True)
    assert (backend.stored(), backend.status()["annotations"]) == ([], 0)


def test_bulk_annotation_is_not_trained_on_until_someone_updates_it(backend):
    backend.annotate([ROME], action="ANNOTATIONS_CREATED", **BULK)
    backend.annotate([ROME], **BULK | {"parent_prediction": None})  # as read after its prediction is deleted
    assert backend.stored() == []
    backend.annotate([ROME_CORRECTED], action="ANNOTATION_UPDATED", at=5, parent_prediction=7)
    assert labels(backend) == ["Place"]


def test_ground_truth_wins_and_else_the_latest_annotation_of_a_task(backend):
    backend.send(annotated(1, ROME_CORRECTED, task=1, at=9), annotated(2, ROME, task=1, at=1))
    assert labels(backend) == ["Place"]
    backend.send(annotated(2, ROME, "ANNOTATION_UPDATED", task=1, at=2, ground_truth=True))
    assert labels(backend) == ["Organisation"]


def test_same_ids_in_two_projects_are_kept_apart(backend):
    backend.send(annotated(1, ROME), annotated(1, ROME, project=2), event("TASKS_DELETED", 2, tasks=[{"id": 1}]))
    assert [len(backend.stored(key(project))) for project in (1, 2)] == [1, 0]


def test_any_text_can_be_stored(backend):
    backend.annotate([unmark("\0 \ud800 {P Rome}")])
    assert backend.stored()[0].data == {"text": "\0 \ud800 Rome"}


def test_annotation_is_kept_under_a_config_that_cannot_be_served(backend):
    backend.annotate([ROME], config="<View/>")
    assert backend.status()["annotations"] == 1
    assert any("needs a Labels tag" in message for message in backend.status()["messages"])


def test_first_training_is_due_at_ten_annotations_once_the_burst_ends(backend, clock):
    backend.annotate(corpus.documents()[:9])
    backend.work()
    assert (backend.status()["state"], backend.status()["model_version"]) == ("idle", "v0")
    backend.annotate([ROME], first=10)
    assert (backend.status()["state"], backend.due()) == ("queued", [])
    clock(4)
    assert backend.due() == [(key(), "train")]


def test_steady_annotating_does_not_put_training_off_for_ever(backend, clock):
    backend.annotate(corpus.documents()[:10])
    backend.work()
    for number in range(11, 27):
        clock(2)
        backend.annotate([ROME], first=number)
    assert backend.due() == [(key(), "train")]


def test_only_a_change_that_matters_makes_training_due(trained):
    trained.annotate(corpus.documents()[:1])
    trained.annotate([ROME], first=99, was_cancelled=True)
    trained.send(event("PROJECT_UPDATED", config=CONFIG.replace("#2e9e4f", "red"), config_at=1))
    assert trained.status()["state"] == "idle"
    trained.send(event("PROJECT_UPDATED", config=CONFIG.replace("Event", "Date"), config_at=2))
    assert trained.status()["state"] == "queued"


def test_import_with_annotations_is_queued_for_a_sync(trained):
    trained.send(event("TASKS_CREATED", tasks=[{"id": 99, "total_annotations": 1}]))
    assert (trained.status()["state"], trained.due()[0]) == ("queued", (key(), "sync"))


def test_late_webhook_does_not_bring_an_old_config_back(backend):
    backend.send(event("PROJECT_UPDATED", config_at=5), annotated(1, ROME, config="<View/>"))
    assert not any("Labels" in message for message in backend.status()["messages"])


def test_no_token_is_stored(backend):
    backend.post("/setup", setup())
    backend.annotate([ROME])
    assert not any(b"SECRET" in path.read_bytes() for path in backend.settings.data_dir.glob("pyramid.sqlite3*"))
