"""Edits saved on GENIA's test abstracts, through a real `serve` and a real Label Studio."""

from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store import JobRow, open_database, queries
from pyramid_ner.model.text import Score, evaluate

from .corpora import whole_documents
from .learning import STRETCHES, Bench, Table, run_table
from .results import Result
from .site import running_site
from .studio import regions_of

BETWEEN_TRAININGS = 10
_JOBS = JobKind.TRAIN, JobKind.REFINE


def _run(bench: Bench) -> Result:
    """In file order, and without reviews. The abstracts that are not reached stay open."""
    abstracts = whole_documents(bench.corpora / "genia-raw/test.jsonl")
    labels, scores = sorted({span.label for each in abstracts for span in each.spans}), list[Score]()
    with (
        running_site(labels, bench.device) as site,
        site.backend(jobs="sync,train,rank,fill,no-review", ranked=False) as (connected, folder),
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
            (spans,) = studio.predict([document])
            scores.append(evaluate([document], [spans]).overall)
            site.api.request("POST", f"/api/tasks/{task.id}/annotations/", json={"result": regions_of(document)})
    return {"saved": {f"Tasks {a} to {b}": round(sum(scores[a - 1 : b], Score()).saved, 4) for a, b in STRETCHES}}


def served(bench: Bench) -> Table:
    result = bench.cell("served genia-raw", lambda: _run(bench))
    return {"Through `serve`": {name: f"{share:.1%}" for name, share in result["saved"].items()}} if result else {}


if __name__ == "__main__":
    run_table(str(__doc__), served)
