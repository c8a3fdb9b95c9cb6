import time

import pytest

from demo.project import unmark
from pyramid_ner.backend.projects import jobs, reconcile
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.store.tables import JobRow
from pyramid_ner.model import Span, constants
from pyramid_ner.model.learning.rounds import Trainer
from pyramid_ner.model.text.spans import Document
from pyramid_ner.workers import context
from tests import corpus
from tests.messages import event, key, region, suggested


@pytest.fixture
def during_training(monkeypatch):
    """Have something happen once, just before the next training."""

    def arrange(happen):
        real = Trainer.train

        def train(*args, **options):
            monkeypatch.setattr(Trainer, "train", real)
            happen()
            return real(*args, **options)

        monkeypatch.setattr(Trainer, "train", train)

    return arrange


def summary(backend):
    return backend.status()["state"], backend.status()["model_version"]


@pytest.mark.parametrize("documents", [[], [Document("No entity here.")] * 12], ids=["none", "only empty ones"])
def test_start_training_with_nothing_to_learn_gives_a_plain_message(backend, documents):
    backend.annotate(documents)
    backend.train()
    assert summary(backend) == ("idle", "v0")
    assert "Not trained: there are no labelled spans to learn from" in backend.status()["messages"]


def test_start_training_with_one_annotation_gives_a_model(backend):
    backend.annotate([unmark("We flew to {P Rome}.")])
    backend.train()
    assert suggested(backend.predict(["We flew to Rome."])[0]) == {("Rome", "Place")}


def test_span_out_of_range_is_a_warning_and_the_others_count(backend):
    backend.annotate([Document("We flew to Rome.", (Span(11, 15, "Place"), Span(11, 99, "Place"), Span(0, 2, "Old")))])
    backend.train()
    assert suggested(backend.predict(["We flew to Rome."])[0]) == {("Rome", "Place")}
    assert backend.status()["messages"][-2:] == [
        "1 span left out: outside the text",
        "1 span left out: the labeling config has no label 'Old'",
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_fifty_events_give_one_running_job_and_one_waiting(backend, during_training):
    seen = []

    def click():
        backend.send(*[event("START_TRAINING")] * 50)
        backend.runner.run(key(), "train")  # another worker's try
        seen.append((summary(backend), backend.due()))

    backend.annotate(corpus.documents())
    backend.send(*[event("START_TRAINING")] * 50)
    during_training(click)
    backend.work()
    assert seen == [(("training", "v0"), [])]
    assert summary(backend) == ("idle", "v2")


@pytest.mark.usefixtures("briefly")
def test_jobs_of_other_lanes_run_beside_a_training_and_those_of_its_lane_wait(trained, during_training):
    seen = []

    def look():
        for kind in JobKind:
            trained.make_due(kind)
        with trained.database.write() as session:
            seen.extend(jobs.claim(session, key(), kind) is not None for kind in JobKind)

    trained.send(event("START_TRAINING"))
    during_training(look)
    trained.runner.run(key(), "train")
    assert dict(zip(JobKind, seen, strict=True)) == {
        "sync": False,
        "train": False,
        "deliver": True,
        "rank": True,
        "fill": False,
        "review": True,
        "ask": True,
        "refine": True,
    }
    assert trained.status()["model_version"] == "v2"


def test_kind_of_job_that_is_newer_than_a_project_can_be_made_due(trained):
    with trained.database.write() as session:
        session.delete(session.get(JobRow, (key(), "fill")))
    assert summary(trained) == ("idle", "v1")
    reconcile.sweep(trained.database)
    trained.make_due("fill")
    assert trained.due() == [(key(), "fill")]


@pytest.mark.usefixtures("briefly")
def test_failed_training_shows_its_reason_backs_off_and_recovers(trained, during_training, clock):
    def break_down():
        raise OSError("No space left on device")

    during_training(break_down)
    trained.train()
    assert summary(trained) == ("failed", "v1")
    assert "No space left on device" in trained.status()["messages"][0]
    clock(11)
    trained.work()
    assert summary(trained) == ("idle", "v2")
    assert not any("space" in message for message in trained.status()["messages"])


@pytest.mark.usefixtures("briefly")
def test_worker_whose_lease_lapsed_cannot_promote_and_the_job_is_redone(trained, during_training, clock):
    trained.send(event("START_TRAINING"))
    during_training(lambda: clock(constants.LEASE_SECONDS + 1))
    trained.runner.run(key(), "train")
    assert summary(trained) == ("queued", "v1")
    trained.work()
    assert summary(trained) == ("idle", "v2")
    assert sorted(path.name for path in trained.settings.version_dir(key(), 1).parent.iterdir()) == ["v1", "v2"]


def test_job_that_keeps_killing_its_worker_backs_off_and_says_so(trained, clock):
    trained.send(event("START_TRAINING"))
    leases = []
    for _ in range(3):
        with trained.database.write() as session:
            leases.append(jobs.claim(session, key(), JobKind.TRAIN))
        clock(constants.LEASE_SECONDS + 1 if leases[-1] else 0)
    assert [lease is not None for lease in leases] == [True, True, False]
    assert (summary(trained), trained.status()["messages"][0]) == (("failed", "v1"), jobs.WORKER_DIED)


@pytest.mark.usefixtures("briefly")
def test_failed_job_is_retried_at_once_by_a_worker_that_starts(trained, during_training):
    during_training(lambda: 1 / 0)
    trained.train()
    reconcile.sweep(trained.database, worker_started=True)
    trained.work()
    assert summary(trained) == ("idle", "v2")


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_change_during_the_first_training_leads_to_another(backend, during_training, clock):
    backend.annotate(corpus.documents()[:2])
    during_training(lambda: backend.annotate(corpus.documents()[2:3], first=3))
    backend.train()
    clock(4)
    backend.work()
    assert summary(backend) == ("idle", "v2")


def test_region_on_an_unknown_text_is_counted(backend):
    backend.annotate([unmark("{P Rome}")], result=[region(0, 4, "Place", to="other")])
    backend.train()
    assert "1 span left out: on a Text tag that the labeling config lacks" in backend.status()["messages"][0]


@pytest.mark.usefixtures("briefly")
def test_training_goes_on_when_label_studio_cannot_be_called(make_backend, monkeypatch):
    monkeypatch.setattr(context, "LabelStudio", lambda *_: 1 / 0)
    backend = make_backend(LABEL_STUDIO_URL="http://127.0.0.1:1", LABEL_STUDIO_API_KEY="token")
    backend.annotate([unmark("{P Rome}")])
    backend.train()
    assert summary(backend) == ("idle", "v1")
    assert backend.status()["messages"][0] == "Could not fetch annotations: division by zero"


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_job_longer_than_its_lease_finishes(trained, during_training, monkeypatch):
    monkeypatch.setattr(constants, "LEASE_SECONDS", 2)
    during_training(lambda: time.sleep(3))
    trained.send(event("START_TRAINING"))
    trained.runner.run(key(), "train")
    assert summary(trained)[1] == "v2"


def test_stopped_worker_gives_its_job_back(trained, during_training):
    trained.send(event("START_TRAINING"))
    during_training(trained.runner.stopping.set)
    trained.runner.run(key(), "train")
    assert (summary(trained), trained.due()) == (("queued", "v1"), [(key(), JobKind.RANK), (key(), JobKind.TRAIN)])
