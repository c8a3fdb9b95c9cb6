"""The kinds of job. To add one, give it a line here, and a module of the same name in `workers/jobs/`."""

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
    def is_patient(self) -> bool:
        """Such a job is long and nobody waits for it, so it makes way for the others."""
        return self in (JobKind.REVIEW, JobKind.ASK, JobKind.REFINE)

    def __new__(cls, name: str, lane: str = "") -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.lane, kind.queue = name, lane, f"pyramid-ner-{name}"
        return kind
