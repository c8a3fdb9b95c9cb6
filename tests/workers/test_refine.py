"""The job that learns from the open tasks, with a list in place of Label Studio's."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.labelstudio.messages import OpenTask
from pyramid_ner.backend.projects import versions
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.backend.projects.forgetting import forget_tasks
from pyramid_ner.backend.store import VersionRow
from pyramid_ner.model import constants
from pyramid_ner.model.learning import refining, rounds
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.promotion import Verdict
from pyramid_ner.model.runtime.folder import read_folder
from pyramid_ner.model.training import Trained
from pyramid_ner.workers.context import JobContext
from pyramid_ner.workers.jobs import rank, sync
from tests import corpus
from tests.commands import invoke
from tests.messages import event, key
from tests.needs import eventually

JOBS = "sync,train,rank,no-review"
OPEN = [each.text for each in corpus.many(40)]
LEARNED = next(id_ for id_, text in enumerate(OPEN, 500) if not is_held_out(text))


@pytest.fixture
def backend(trained, make_backend, monkeypatch, tagger):
    """A refining is due. It takes `tagger` for its result, after calling `meanwhile`, and notes what it was `given`."""
    tasks = [OpenTask(id=id_, data={"text": text}, predictions=[]) for id_, text in enumerate(OPEN, 500)]
    monkeypatch.setattr(stream, "open_tasks", lambda *_, **__: iter(tasks))
    monkeypatch.setattr(JobContext, "label_studio", lambda _: nullcontext((None, SimpleNamespace(id=1))))
    for job in (sync, rank):
        monkeypatch.setattr(job, "run", lambda _: None)
    monkeypatch.setattr(constants, "WORDS_TO_REFINE", 100)
    monkeypatch.setattr(constants, "UNLABELLED_WORDS", (100, 10_000))
    backend = make_backend(LABEL_STUDIO_URL="http://127.0.0.1:1", LABEL_STUDIO_API_KEY="no", jobs=JOBS)
    backend.given, backend.meanwhile = [], lambda progress: None

    def self_train(documents, texts, preset, progress, **_):
        backend.given += texts
        backend.meanwhile(progress)
        return Trained(tagger, 0, None, None)

    monkeypatch.setattr(refining, "self_train", self_train)
    backend.set_options(review_annotations=False)
    backend.send(event("START_TRAINING"))
    for kind in ("train", "sync", "rank"):
        backend.runner.run(key(), kind)
    assert (backend.due(), backend.status()["state"]) == ([(key(), "refine")], "idle")
    return backend


def refined(backend):
    """For each version after the first two: whether it goes on from a refined model, and its decision."""
    with backend.database.read() as session:
        rows = [session.get(VersionRow, (key(), number)) for number in range(3, 9)]
        return [(bool(row.lineage.get("open_texts")), row.decision) for row in rows if row]


def test_next_version_goes_on_from_the_result_and_no_held_out_text_is_used(backend):
    backend.work()
    assert backend.given == [text for text in OPEN if not is_held_out(text)] != OPEN
    backend.train()  # the project has not grown, so there is no second refining
    assert refined(backend) == [(True, "unjudged")] * 2 and len(backend.given) < len(OPEN)
    assert not any((backend.settings.models_dir(key()) / "refined").iterdir())
    assert forget_tasks(backend.settings, backend.database, key(), [500]) == [3, 4]


def test_retrain_does_not_wait_for_it_and_what_that_learned_is_not_lost(backend):
    def annotate_and_retrain(progress):
        backend.annotate(corpus.many(1, seed=5), first=100)
        backend.send(event("START_TRAINING"))
        eventually(lambda: progress("training", 1, 2) or backend.status()["model_version"] == "v3")

    backend.meanwhile = annotate_and_retrain
    backend.work()
    assert [is_refined for is_refined, _ in refined(backend)] == [False, True]
    assert {each["documents"] for each in backend.status()["versions"][:2]} == {len(corpus.documents()) + 1}


def test_result_that_is_clearly_worse_never_serves_and_is_not_tried_again(backend, monkeypatch, clock):
    verdicts = iter([Verdict("rejected", "worse"), Verdict("promoted", "fine")])
    monkeypatch.setattr(rounds, "judge", lambda *_: next(verdicts))
    backend.work()
    assert backend.status()["model_version"] == "v2"
    clock(constants.QUIET_SECONDS)
    backend.work()
    assert refined(backend) == [(False, "rejected"), (False, "promoted")]  # the first has lost its lineage


def test_result_that_has_learned_a_deleted_task_is_dropped(backend):
    backend.runner.run(key(), "refine")
    backend.send(event("TASKS_DELETED", tasks=[{"id": 1}]), event("START_TRAINING"))
    backend.runner.run(key(), "train")
    assert refined(backend) == [(False, "unjudged")]


def test_damaged_result_is_dropped(backend):
    backend.runner.run(key(), "refine")
    (backend.settings.models_dir(key()) / "refined/ready/lineage.json").write_text("{")
    backend.work()
    assert refined(backend) == [(False, "unjudged")]


def test_project_can_turn_it_off_and_on_again(backend, clock):
    backend.set_options(self_training=False)
    backend.train()
    assert not backend.given
    backend.set_options(self_training=True)
    clock(constants.QUIET_SECONDS)
    backend.work()
    assert backend.given


def test_refining_that_a_rollback_dropped_follows_its_release(backend):
    with backend.database.write() as session:
        versions.roll_back(session, lock_project(session, key()), 2)
    backend.work()
    with backend.database.write() as session:
        versions.release(session, lock_project(session, key()))
    backend.work()
    assert refined(backend) == [(False, "unjudged"), (True, "unjudged")]


def roll_back_and_release(backend):
    with backend.database.write() as session:
        versions.roll_back(session, project := lock_project(session, key()), 1)
        versions.release(session, project)


def forget_an_open_task(backend):
    forget_tasks(backend.settings, backend.database, key(), [LEARNED])


@pytest.mark.parametrize("happen", [roll_back_and_release, forget_an_open_task])
def test_refining_under_way_is_begun_anew(backend, happen):
    backend.meanwhile = lambda _: happen(backend)
    backend.runner.run(key(), "refine")
    assert (key(), "refine") in backend.due() and not (backend.settings.refined_dir(key()) / "ready").exists()


def delete_an_open_task(backend):
    backend.send(event("TASKS_DELETED", tasks=[{"id": LEARNED}]))


@pytest.mark.parametrize("happen", [delete_an_open_task, forget_an_open_task])
def test_open_task_that_is_gone_is_unlearned(backend, clock, happen):
    backend.work()
    happen(backend)
    clock(constants.QUIET_SECONDS)
    backend.runner.run(key(), "train")
    assert [is_refined for is_refined, _ in refined(backend)] == [True, False]


def test_result_that_has_learned_a_deleted_open_task_is_dropped_and_made_again(backend):
    backend.runner.run(key(), "refine")
    delete_an_open_task(backend)
    backend.runner.run(key(), "train")
    assert refined(backend) == [(False, "unjudged")] and (key(), "refine") in backend.due()


def test_open_text_that_joins_the_test_set_is_unlearned(backend, tmp_path):
    backend.work()
    file = corpus.write_jsonl(
        tmp_path / "test.jsonl", [each for each in corpus.many(40) if each.text == backend.given[0]]
    )
    invoke("test-set", "--project", 1, file, "--data-dir", backend.settings.data_dir)
    backend.send(event("START_TRAINING"))
    backend.runner.run(key(), "train")
    assert [is_refined for is_refined, _ in refined(backend)] == [True, False]


def test_preset_with_its_own_lane_is_trained_there_while_retrains_continue_the_old_model(
    trained, make_backend, preset_file
):
    (folder := trained.settings.data_dir / "presets").mkdir()
    (folder / "slow.toml").write_text(f'base = "{preset_file}"\nwidth = 48\nown_lane = true\n')
    backend = make_backend(jobs=JOBS)
    backend.set_options(preset="slow")
    backend.train()
    folders = (backend.settings.version_dir(key(), number) for number in (2, 3))
    assert [read_folder(each)[0].preset.width for each in folders] == [32, 48]
    assert backend.status()["model_version"] == "v3"
