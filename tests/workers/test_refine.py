"""The job that learns from the open tasks, with a list in place of Label Studio's."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.labelstudio.messages import OpenTask
from pyramid_ner.backend.projects import versions
from pyramid_ner.backend.projects.events import changing
from pyramid_ner.backend.projects.forgetting import forget_tasks
from pyramid_ner.backend.store import VersionRow
from pyramid_ner.model import constants, training
from pyramid_ner.model.learning import rounds
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.promotion import Verdict
from pyramid_ner.model.runtime.folder import read_folder
from pyramid_ner.workers.context import JobContext
from pyramid_ner.workers.jobs import rank, sync
from tests import corpus
from tests.commands import invoke
from tests.messages import event, key

JOBS = "sync,train,rank,refine"
OPEN = [each.text for each in corpus.many(40)]
LEARNED = next(id_ for id_, text in enumerate(OPEN, 500) if not is_held_out(text))


@pytest.fixture
def backend(trained, make_backend, monkeypatch, preset_file, tmp_path):
    """A refining is due. It notes the open texts that it was `given`, and calls `meanwhile`. No training takes long."""
    tasks = [OpenTask(id=id_, data={"text": text}, predictions=[]) for id_, text in enumerate(OPEN, 500)]
    monkeypatch.setattr(stream, "open_tasks", lambda *_, **__: iter(tasks))
    monkeypatch.setattr(JobContext, "label_studio", lambda _: nullcontext((None, SimpleNamespace(id=1))))
    for job in (sync, rank):
        monkeypatch.setattr(job, "run", lambda _: None)
    monkeypatch.setattr(constants, "WORDS_TO_REFINE", 100)
    monkeypatch.setattr(constants, "UNLABELLED_WORDS", (100, 10_000))
    (quick := tmp_path / "quick.toml").write_text(f'base = "{preset_file}"\nsteps = 2')
    backend = make_backend(
        LABEL_STUDIO_URL="http://127.0.0.1:1", LABEL_STUDIO_API_KEY="no", jobs=JOBS, preset=str(quick)
    )
    backend.given, backend.meanwhile = [], lambda: None

    def self_train(documents, unlabelled, preset, **options):
        if unlabelled:
            backend.given += unlabelled
            backend.meanwhile()
        return training.train(documents, preset, **options)

    monkeypatch.setattr(rounds, "self_train", self_train)
    monkeypatch.setattr(constants, "WARM_FEWEST_STEPS", 2)
    backend.send(event("START_TRAINING"))
    for kind in ("train", "sync", "rank"):
        backend.runner.run(key(), kind)
    assert (backend.due(), backend.status()["state"]) == ([(key(), "refine")], "idle")
    return backend


def refined(backend):
    """For each kept version after the first two: whether it knows open tasks."""
    with backend.database.read() as session:
        rows = [session.get(VersionRow, (key(), number)) for number in range(3, 9)]
        return [bool(row.lineage["open_texts"]) for row in rows if row and not row.pruned]


def test_result_serves_and_is_continued_and_no_held_out_text_is_used(backend):
    backend.work()
    assert backend.status()["model_version"] == "v3"
    backend.train()  # the project has not grown, so there is no second refining
    assert refined(backend) == [True, True]
    assert backend.given == [text for text in OPEN if not is_held_out(text)] != OPEN


def test_retrain_does_not_wait_for_it_and_what_that_learned_is_not_lost(backend):
    def annotate_and_retrain():
        backend.annotate(corpus.many(1, seed=5), first=100)
        backend.send(event("START_TRAINING"))
        backend.runner.run(key(), "train")  # as another worker does

    backend.meanwhile = annotate_and_retrain
    backend.work()
    status = backend.status()
    assert (refined(backend), status["model_version"]) == ([False, True, True], "v5")
    assert status["versions"][0]["documents"] == status["versions"][2]["documents"] > status["versions"][1]["documents"]


def test_result_that_is_clearly_worse_never_serves_and_is_not_tried_again(backend, monkeypatch):
    with monkeypatch.context() as patch:
        real = rounds.assess
        worse = Verdict("rejected", "worse")
        patch.setattr("pyramid_ner.workers.rounds.assess", lambda *given: real(*given)._replace(verdict=worse))
        backend.work()
    assert backend.status()["model_version"] == "v2"
    backend.given.clear()
    backend.train()
    assert (backend.status()["model_version"], backend.given) == ("v4", [])


def test_project_can_turn_it_off_and_on_again(backend, clock):
    for is_on in (False, True):
        backend.set_options(self_training=is_on)
        clock(constants.QUIET_SECONDS)
        backend.work()
        assert bool(backend.given) == is_on


def roll_back_and_release(backend):
    with changing(backend.database, key()) as (session, project):
        versions.roll_back(session, project, 1)
        versions.release(project)


def forget_an_open_task(backend):
    forget_tasks(backend.settings, backend.database, key(), [LEARNED])


def delete_an_open_task(backend):
    backend.send(event("TASKS_DELETED", tasks=[{"id": LEARNED}]))


def delete_an_annotated_task(backend):
    backend.send(event("TASKS_DELETED", tasks=[{"id": 1}]))


def add_an_open_text_to_the_test_set(backend):
    documents = [each for each in corpus.many(40) if each.text == backend.given[0]]
    file = corpus.write_jsonl(backend.settings.data_dir / "test.jsonl", documents)
    invoke("test-set", "--project", 1, file, "--data-dir", backend.settings.data_dir)


@pytest.mark.parametrize("happen", [roll_back_and_release, forget_an_open_task, delete_an_annotated_task])
def test_refining_under_way_is_begun_anew(backend, happen):
    backend.meanwhile = lambda: happen(backend)
    backend.runner.run(key(), "refine")
    assert (key(), "refine") in backend.due() and refined(backend) == []


@pytest.mark.parametrize("happen", [delete_an_open_task, forget_an_open_task, add_an_open_text_to_the_test_set])
def test_open_task_that_may_not_be_known_is_unlearned(backend, clock, happen):
    backend.work()
    happen(backend)
    clock(constants.QUIET_SECONDS)
    backend.runner.run(key(), "train")
    assert (backend.status()["model_version"], refined(backend)[-1]) == ("v4", False)


def test_preset_with_its_own_lane_is_trained_there_while_retrains_continue_the_old_model(
    trained, make_backend, preset_file
):
    (folder := trained.settings.data_dir / "presets").mkdir()
    (folder / "slow.toml").write_text(f'base = "{preset_file}"\nwidth = 48\nsteps = 2\nown_lane = true\n')
    backend = make_backend(jobs=JOBS)
    backend.set_options(preset="slow")
    backend.train()
    folders = (backend.settings.version_dir(key(), number) for number in (2, 3))
    assert [read_folder(each)[0].preset.width for each in folders] == [32, 48]
    assert backend.status()["model_version"] == "v3"
