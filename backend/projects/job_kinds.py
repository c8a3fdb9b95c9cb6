"""The kinds of job. To add one, give it a line here, a function in `reconcile` and a module in `workers/jobs/`."""

from enum import StrEnum


class JobKind(StrEnum):
    SYNC = "sync"
    TRAIN = "train"
    RANK = "rank"
    FILL = "fill"
    REVIEW = "review"
    ASK = "ask"
    REFINE = "refine"
    DELIVER = "deliver"

    @property
    def lane(self) -> str:
        """A project runs one job at a time in each lane. Jobs that write the same data share one."""
        return {JobKind.SYNC: JobKind.TRAIN, JobKind.FILL: JobKind.RANK}.get(self, self)

    @property
    def queue(self) -> str:
        return f"pyramid-ner-{self}"

    @property
    def is_long(self) -> bool:
        """Such a job can take many minutes, so `serve` keeps it from the workers that annotators wait for."""
        return self in (JobKind.REVIEW, JobKind.ASK, JobKind.REFINE, JobKind.DELIVER)


class Request(StrEnum):
    """How far the review has come that Start Training asked for."""

    ASKED = "asked"  # it waits for the sync before the training
    DUE = "due"
    RUNNING = "running"
