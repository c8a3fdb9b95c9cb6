"""The kinds of job. To add one, give it a line here, a function in `reconcile` and a module in `workers/jobs/`."""

from enum import StrEnum
from typing import Self


class JobKind(StrEnum):
    """A name and a lane. A project runs one job at a time in each lane. Jobs that write the same data share one."""

    SYNC = "sync", "learning"
    TRAIN = "train", "learning"
    RANK = "rank", "predictions"
    FILL = "fill", "predictions"
    REVIEW = "review", "review"
    ASK = "ask", "sources"
    REFINE = "refine", "refining"

    lane: str
    queue: str  # the name of its RQ queue

    @property
    def is_long(self) -> bool:
        """Such a job can take many minutes, so `serve` gives these a worker of their own."""
        return self in (JobKind.REVIEW, JobKind.ASK, JobKind.REFINE)

    def __new__(cls, name: str, lane: str = "") -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.lane, kind.queue = name, lane, f"pyramid-ner-{name}"
        return kind


class Request(StrEnum):
    """How far the review has come that Start Training asked for."""

    ASKED = "asked"  # it waits for the sync before the training
    DUE = "due"
    RUNNING = "running"
