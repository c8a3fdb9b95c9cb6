"""The tables. Times are seconds since the epoch; `updated_at` is by Label Studio's clock, the rest by ours."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, ForeignKeyConstraint, Index, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    type_annotation_map = {int: BigInteger, float: Double, str: Text}  # noqa: RUF012


class ProjectRow(Base):
    __tablename__ = "projects"

    key: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str] = mapped_column(default="")
    label_config: Mapped[str] = mapped_column(default="")
    updated_at: Mapped[float] = mapped_column(default=0)
    version: Mapped[int] = mapped_column(default=0)  # the one that is served; 0 before any training
    synced_at: Mapped[float | None]  # when the last finished sync began
    full_sync_due_at: Mapped[float] = mapped_column(default=0)

    @property
    def label_studio_id(self) -> int:
        return int(self.key.partition(".")[0])


class CopiedRow(Base):
    """Our copy of something in Label Studio. Once deleted it stays as an empty row, so no late webhook revives it."""

    __abstract__ = True

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    updated_at: Mapped[float] = mapped_column(default=0)
    stored_at: Mapped[float]  # when we first heard of it, or else of its deletion
    deleted: Mapped[bool] = mapped_column(default=False)


class TaskRow(CopiedRow):
    """A task that has annotations."""

    __tablename__ = "tasks"

    data: Mapped[Any] = mapped_column(JSON, nullable=True)  # all fields, as the config may come to name another


class AnnotationRow(CopiedRow):
    """An annotation as it was submitted. It is read through the config at each training, so no config can lose it."""

    __tablename__ = "annotations"
    __table_args__ = (
        ForeignKeyConstraint(["project", "task_id"], ["tasks.project", "tasks.id"], ondelete="CASCADE"),
        Index("annotations_by_task", "project", "task_id"),
    )

    task_id: Mapped[int | None]  # unknown if its deletion is all that we have heard of
    result: Mapped[Any] = mapped_column(JSON, nullable=True)
    annotator: Mapped[int | None]
    ground_truth: Mapped[bool] = mapped_column(default=False)
    skipped: Mapped[bool] = mapped_column(default=False)
    unchecked: Mapped[bool] = mapped_column(default=False)  # made in bulk from a prediction


class VersionRow(Base):
    __tablename__ = "versions"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[float]
    documents: Mapped[int]
    spans: Mapped[int]
    seconds: Mapped[float]
    warnings: Mapped[list[str]] = mapped_column(JSON)


class JobRow(Base):
    """One kind of work for one project: when it is due, who is doing it, and how it last ended."""

    __tablename__ = "jobs"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[float | None]
    deadline: Mapped[float | None]  # further events cannot put it off beyond this
    queued_until: Mapped[float] = mapped_column(default=0)  # until then it is taken to be waiting in Redis
    lease: Mapped[str | None]
    lease_until: Mapped[float] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    message: Mapped[str | None]
