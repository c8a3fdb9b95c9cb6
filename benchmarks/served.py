"""Edits saved on GENIA's test abstracts, through a real `serve` and a real Label Studio."""

from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store import JobRow, open_database, queries
from pyramid_ner.model.text import Span, evaluate

from .corpora import whole_documents
from .learning import Bench, Table, run_table
from .results import Result
from .score_groups import score_groups
from .site import running_site
from .studio import regions_of

STRETCHES = ((2, 10), (11, 50), (51, 150))
BETWEEN_TRAININGS = 10
_JOBS = JobKind.TRAIN, JobKind.REFINE


def _run(bench: Bench) -> Result:
    """In file order, and without reviews. The abstracts that are not reached stay open."""
    abstracts = whole_documents(bench.corpora / "genia-raw/test.jsonl")
    labels, suggested = sorted({span.label for each in abstracts for span in each.spans}), list[list[Span]]()
    with (
        running_site(labels, bench.device) as site,
        site.backend(jobs="sync,train,rank,fill,refine", ranked=False) as (connected, folder),
    ):
        project = site.create([], abstracts)
        studio, database = connected(project), open_database(Settings(data_dir=folder))

        def is_learning() -> bool:
            with database.read() as session:
                return any(row.lease or row.due_at for row in queries.job_rows(session, JobRow.kind.in_(_JOBS)))

        tasks = list(stream.open_tasks(site.api, project))
        for done, (task, document) in enumerate(zip(tasks[: STRETCHES[-1][1]], abstracts, strict=False)):
            if done % BETWEEN_TRAININGS == 0:
                studio.wait(lambda _: not is_learning(), seconds=3600)
            suggested += studio.predict_task(task.id, document.text)
            site.api.request("POST", f"/api/tasks/{task.id}/annotations/", json={"result": regions_of(document)})
    scores = {f"Tasks {a} to {b}": evaluate(abstracts[a - 1 : b], suggested[a - 1 : b]).overall for a, b in STRETCHES}
    saved = {name: round(score.saved, 4) for name, score in scores.items()}
    return {"saved": saved, "groups": score_groups(abstracts, suggested)}


def served(bench: Bench) -> Table:
    result = bench.cell("served genia-raw", lambda: _run(bench))
    return {"Through `serve`": {name: f"{share:.1%}" for name, share in result["saved"].items()}} if result else {}


def scores(bench: Bench) -> Table:
    """The same run's suggestions, grouped by their scores."""
    result = bench.cell("served genia-raw", lambda: _run(bench))
    return {
        name: {"Suggestions": f"{count:,}", "Mean score": f"{mean:.2f}", "Precision": f"{precision:.2f}"}
        for name, (count, mean, precision) in (result["groups"] if result else {}).items()
    }


if __name__ == "__main__":
    run_table(str(__doc__), served, scores)
