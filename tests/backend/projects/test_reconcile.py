"""Which jobs a change makes due. No job is run, and no sweep makes up for a change that does not reconcile."""

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import curation, jobs, reconcile, sources
from pyramid_ner.backend.projects.events import changing
from pyramid_ner.backend.projects.forgetting import forget_tasks
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.settings import load_settings
from pyramid_ner.backend.store import VersionRow, queries
from pyramid_ner.model import PyramidError
from pyramid_ner.model.suggest.catalogue import Spec
from tests.commands import invoke
from tests.messages import annotated, event, key

ROME = unmark("We flew to {P Rome}.")


def newly_due(backend):
    """The kinds that have become due since the last call, for now or for later."""
    with backend.database.write() as session:
        rows = [job for job in queries.job_rows(session) if job.due_at and job.project == key()]
        for job in rows:
            job.due_at = job.deadline = None
        return {job.kind for job in rows}


@pytest.fixture
def settled(trained):
    with changing(trained.database, key()) as (_, project):
        project.synced_at = 1.0
    newly_due(trained)
    return trained


def command(backend, *arguments):
    return invoke(*arguments, "--project", 1, "--data-dir", backend.settings.data_dir).stdout


def weigh(backend):
    with changing(backend.database, key()) as (_, project):
        curation.change(project, weights={1: 0.1})


def deletion(task, project=1):
    return event("TASKS_DELETED", project, tasks=[{"id": task}])


CASES = {
    "a sweep": (lambda site: reconcile.sweep(site.database), ""),
    "a worker starts": (lambda site: reconcile.sweep(site.database, worker_started=True), "sync"),
    "a task is served": (lambda site: site.predict(["Rome"]), ""),
    "an annotation": (lambda site: site.annotate([ROME], first=99), "train review"),
    "an import": (lambda site: site.send(event("TASKS_CREATED", tasks=[{"id": 99}])), "sync rank"),
    "a learned task is deleted": (lambda site: site.send(deletion(1)), "sync train review"),
    "another task is deleted": (lambda site: site.send(deletion(99)), "sync"),
    "a learned task is forgotten": (lambda site: command(site, "forget", "--task", 1), "train rank review"),
    "Start Training": (lambda site: site.send(event("START_TRAINING")), "train rank"),
    "a colour": (lambda site: site.set_options(CONFIG.replace("#2e9e4f", "red")), ""),
    "a label": (lambda site: site.set_options(CONFIG.replace("Event", "Date")), "sync train rank fill review"),
    "a threshold": (lambda site: site.set_options(threshold=0.3), "rank fill review"),
    "the tab": (lambda site: site.set_options(review_tab=False), "sync"),
    "a weight": (weigh, "train review"),
    "a rollback": (lambda site: command(site, "rollback", "--to", "v1"), "rank"),
}


@pytest.mark.parametrize("case", CASES)
def test_change_makes_due_only_what_it_bears_on_and_only_once(settled, case):
    change, expected = CASES[case]
    change(settled)
    assert newly_due(settled) == set(expected.split())
    reconcile.sweep(settled.database)
    assert newly_due(settled) == set()


def test_annotations_wait_for_retrain_every_and_a_deletion_does_not(settled):
    settled.set_options(retrain_every=2)
    events = annotated(98, ROME), annotated(99, ROME), event("ANNOTATIONS_DELETED", annotations=[{"id": 99}])
    for each, is_due in zip(events, (False, True, True), strict=True):
        settled.send(each)
        assert ("train" in newly_due(settled)) == is_due
        with changing(settled.database, key()) as (_, project):
            project.changes *= not is_due  # as a training does


def test_training_is_due_when_a_borrowed_task_that_was_learned_is_deleted(settled):
    settled.annotate([ROME] * 2, project=2)
    with changing(settled.database, key()) as (session, project):
        sources.add(session, project, Spec(name="project-2", kind="project", model=key(2)))
        version = session.get_one(VersionRow, (key(), 1))
        version.lineage = version.lineage | {"others": [f"{key(2)}:1/text"]}
    assert newly_due(settled) == {"train", "rank", "ask", "review"}
    for task, expected in ((2, set()), (1, {"train"})):
        settled.send(deletion(task, project=2))
        reconcile.sweep(settled.database)
        assert newly_due(settled) == expected


@pytest.mark.parametrize(
    ("decisions", "is_due"),
    [
        ("rejected rejected", True),
        ("rejected rejected rejected", False),
        ("unfinished unfinished unfinished", True),
        ("unfinished unfinished rejected", False),
        ("unfinished rejected unfinished rejected", False),
    ],
)
def test_rounds_for_waiting_texts_end_when_none_comes_to_serve(settled, decisions, is_due):
    with changing(settled.database, key()) as (session, _):
        for number, decision in enumerate(decisions.split(), 2):
            fields = {"created_at": 0, "reason": "", "lineage": {}, "waiting": 1}
            session.add(VersionRow(project=key(), number=number, decision=decision, **fields))
    assert ("train" in newly_due(settled)) == is_due


@pytest.mark.parametrize("kind", JobKind)
def test_job_that_may_have_read_a_forgotten_task_starts_over(settled, kind):
    settled.make_due(kind)
    with settled.database.write() as session:
        lease = jobs.claim(session, key(), kind)
    forget_tasks(settled.settings, settled.database, key(), [99])
    with pytest.raises(jobs.LeaseLostError), settled.database.write() as session:
        jobs.held(session, lease)
    assert kind in newly_due(settled)


def test_kinds_imply_no_others_and_those_that_no_worker_takes_are_named(trained, make_backend):
    backend = make_backend(jobs="train,rank")
    backend.report()
    message = "No worker takes sync, fill, review, ask, refine, deliver jobs"
    assert message in " ".join(command(backend, "status").split())
    assert message in backend.http.post("/api/diagnosis").json["findings"][0]
    with pytest.raises(PyramidError, match="'no-review' is no kind of job"):
        load_settings(jobs="train,no-review")
