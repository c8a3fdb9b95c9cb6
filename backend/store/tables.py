"""The tables. Times are seconds since the epoch; `updated_at` is by Label Studio's clock, the rest by ours."""

from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, ForeignKeyConstraint, Index, LargeBinary, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from ..labelstudio.messages import project_id

_FLAGS = "deleted", "skipped", "unchecked", "annotator", "ground_truth", "submitted"

Happening = Literal[
    "start training",
    "worker started",
    "labels",  # or fields have changed in the labeling config
    "import",  # of tasks
    "deletion",  # of tasks
    "forget",
    "served",  # Label Studio has asked for suggestions
    "taken",  # tasks have left the queue
    "unreached",  # a request was too large to reach all its tasks
    "choice",  # of the version that serves, by a rollback, an import or an erasure
    "damage",  # was found in a version's folder
    "guesses",  # the sources have labelled open tasks anew
    "outgrown",  # the annotations have outgrown the last refining
    "refined",  # a refined version serves, and lacks what was annotated meanwhile
    "review",
    "mending",  # a review has changed how doubted work is mended
    "dismissal",  # of a finding, or its answer by a decision
    "decision",  # was made or undone
    "phrase",  # the same, of a phrase
    "vote",  # a review has given the model another vote in tasks that have several annotations
    "test set",
    "order",  # of a download
    "cancellation",  # of the download that is being made
]
"""What a project counts for `reconcile`, as it leaves no other trace that is cheap to read."""


class Base(DeclarativeBase):
    type_annotation_map = {int: BigInteger, float: Double, str: Text}  # noqa: RUF012


class ProjectRow(Base):
    __tablename__ = "projects"

    key: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str] = mapped_column(default="")
    label_config: Mapped[str] = mapped_column(default="")
    config_is_undated: Mapped[bool] = mapped_column(default=False)  # it came from `/setup`, which gives no time
    updated_at: Mapped[float] = mapped_column(default=0)
    registered_at: Mapped[float] = mapped_column(default=0)  # tells a project from itself before it was erased
    was_erased: Mapped[bool] = mapped_column(default=False)
    options: Mapped[str] = mapped_column(default="")  # the extra params
    instructions: Mapped[str] = mapped_column(default="")  # for annotators
    task_labels: Mapped[str] = mapped_column(default="{}")  # JSON: those that its tasks' data have offered, by name
    vocabulary: Mapped[str] = mapped_column(default="")  # the fingerprint of its `VocabularyRow`, if it has one
    sampling: Mapped[str | None]
    task_count: Mapped[int | None]  # in Label Studio, at the last sync
    phrases: Mapped[dict[str, list[str]]] = mapped_column(JSON, default=dict, deferred=True)  # format 1's, now a source
    version: Mapped[int] = mapped_column(default=0)  # the one that is served; 0 before any training
    pinned: Mapped[bool] = mapped_column(default=False)  # by a rollback
    best_version: Mapped[int] = mapped_column(default=0)  # an earlier one that no later one has matched, or 0
    revision: Mapped[int] = mapped_column(default=0)  # grows with each change that may change suggestions
    plain_revision: Mapped[int] = mapped_column(default=0)  # the one at which suggestions bear the version's plain name
    sources_revision: Mapped[int] = mapped_column("phrases_revision", default=0)  # the one that last changed a source
    asked_revision: Mapped[int] = mapped_column(default=-1)  # the `sources_revision` whose sources labelled open tasks
    has_teachers: Mapped[bool] = mapped_column(default=False)  # whether they found enough there to teach a model
    screening: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)  # see `Evidence.random`
    curation: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)  # a `Curation`
    test_set: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict, deferred=True)  # `tasks`, or `documents`
    review_request: Mapped[str | None]  # see `Request`
    review_tab: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)  # its `id`, and how many `tasks` it lists
    changes: Mapped[int] = mapped_column(default=0)  # annotations changed since the last training began
    queue: Mapped[list[int]] = mapped_column(JSON, default=list)  # the tasks put first that nobody has taken
    has_ranked: Mapped[bool] = mapped_column(default=False)  # whether any task was ever put first
    sample_from: Mapped[int] = mapped_column(default=0)  # the next ranking reads the tasks after this one
    synced_labels: Mapped[dict[str, dict[str, str]] | None] = mapped_column(JSON)  # the config's, at the last sync
    synced_at: Mapped[float | None]  # when the last finished sync began
    full_sync_due_at: Mapped[float] = mapped_column(default=0)
    scrubbed_at: Mapped[float] = mapped_column(default=0)  # no trace is left of the tasks deleted before this
    happened: Mapped[dict[str, int]] = mapped_column(JSON, default=dict)  # how often, for each `Happening`

    def note(self, what: Happening) -> None:
        self.happened = self.happened | {what: self.count(what) + 1}

    def count(self, *what: Happening) -> int:
        return sum(self.happened.get(each, 0) for each in what)

    @property
    def label_studio_id(self) -> int:
        return project_id(self.key)


class ErasedRow(Base):
    """A project that `forget` has erased. Nothing of it is stored until it is connected anew."""

    __tablename__ = "erased_projects"

    key: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int]  # its last, so that no suggestion gets a name again that Label Studio still has rows for
    may_return: Mapped[bool]  # it has been connected anew


class OfferRow(Base):
    """The labels of one labeling config, stored once for all the annotations that were made under it."""

    __tablename__ = "offers"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)  # a hash of the labels
    labels: Mapped[dict[str, dict[str, str]]] = mapped_column(JSON)


class NumberedRow(Base):
    __abstract__ = True

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)  # Label Studio's


class CopiedRow(NumberedRow):
    """Our copy of something in Label Studio. Once deleted it stays as an empty row, so no late webhook revives it."""

    __abstract__ = True

    updated_at: Mapped[float] = mapped_column(default=0)
    stored_at: Mapped[float]  # when we first heard of it, or else of its deletion
    deleted: Mapped[bool] = mapped_column(default=False)


class TaskRow(CopiedRow):
    """A task that has annotations."""

    __tablename__ = "tasks"
    __table_args__ = (Index("tasks_by_revision", "project", "revision"),)

    revision: Mapped[int] = mapped_column(default=0)  # the project's, when the task or its annotations last changed
    data: Mapped[Any] = mapped_column(JSON, nullable=True)  # all fields, as the config may come to name another
    files: Mapped[dict[str, str] | None] = mapped_column(JSON)  # texts that the data only points to, by address
    forgotten: Mapped[bool] = mapped_column(default=False)  # deleted here, though it may still be in Label Studio


class AnnotationRow(CopiedRow):
    """An annotation as it was submitted. It is read through the config at each training, so no config can lose it."""

    __tablename__ = "annotations"
    __table_args__ = (
        ForeignKeyConstraint(["project", "task_id"], ["tasks.project", "tasks.id"], ondelete="CASCADE"),
        Index("annotations_by_task", "project", "task_id"),
        Index("annotations_by_time", "project", "updated_at", "id", "task_id", *_FLAGS),  # no count reads the table
    )

    task_id: Mapped[int | None]  # unknown if its deletion is all that we have heard of
    result: Mapped[Any] = mapped_column(JSON, nullable=True)
    annotator: Mapped[int | None]
    ground_truth: Mapped[bool] = mapped_column(default=False)
    skipped: Mapped[bool] = mapped_column(default=False)  # or rejected by a reviewer
    unchecked: Mapped[bool] = mapped_column(default=False)  # made in bulk from a prediction
    submitted: Mapped[bool] = mapped_column(default=False)  # by a person, and not only imported
    offer_id: Mapped[str | None] = mapped_column("offered", JSON)  # the config's labels then, if known
    suggested: Mapped[list[Any] | None] = mapped_column(JSON)  # the regions that it began from
    suggested_by: Mapped[int | None]
    edits: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # by label, the counts of `Edits`
    proposals: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # shown or not, each with its fate
    outcomes: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # of those: a list of `Outcome`
    blind: Mapped[bool] = mapped_column(default=False)  # what was suggested for it was not shown
    seconds: Mapped[float | None]  # that it took
    made_at: Mapped[float] = mapped_column(default=0)  # 0 if it is older than any decision can be
    changes: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # times, each with what came or went


class SuggestionRow(NumberedRow):
    """The latest suggestion for the task with this id: offsets and labels, but no text."""

    __tablename__ = "suggestions"

    version: Mapped[int]
    regions: Mapped[list[Any]] = mapped_column(JSON)
    origin: Mapped[str] = mapped_column("source")  # see `Origin`
    made_at: Mapped[float]
    proposals: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # see `proposals_of`
    withheld: Mapped[bool] = mapped_column(default=False)  # Label Studio got an empty prediction instead


class VersionRow(Base):
    __tablename__ = "versions"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[float]
    documents: Mapped[int] = mapped_column(default=0)
    spans: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float] = mapped_column(default=0)
    warnings: Mapped[list[str]] = mapped_column(JSON, default=list)
    waiting: Mapped[int] = mapped_column(default=0)  # texts left for later rounds
    decision: Mapped[str]  # promoted, unjudged, unfinished, rejected, held or imported
    reason: Mapped[str]
    scores: Mapped[Any] = mapped_column(JSON, nullable=True)  # on held-out texts
    test_scores: Mapped[Any] = mapped_column(JSON, nullable=True)  # on the test set
    lineage: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)
    withdrawn: Mapped[bool] = mapped_column(default=False)  # by a rollback to an earlier one
    pruned: Mapped[bool] = mapped_column(default=False)


class SourceRow(Base):
    __tablename__ = "sources"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    spec: Mapped[dict[str, Any]] = mapped_column(JSON)  # a `Spec`
    content: Mapped[Any] = mapped_column(JSON, nullable=True, deferred=True)  # its phrases, patterns or examples
    added_at: Mapped[float]
    calls: Mapped[int] = mapped_column(default=0)  # to an LLM
    retired: Mapped[bool] = mapped_column(default=False)  # it is asked no more
    message: Mapped[str | None]  # why it last failed


class VocabularyRow(Base):
    __tablename__ = "vocabularies"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str]  # of its file
    size: Mapped[int]  # in concepts
    concepts: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)  # compressed JSON


class AnswerRow(Base):
    """What a slow source found in a text: offsets and labels, but no text."""

    __tablename__ = "answers"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    task_id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)
    question: Mapped[str] = mapped_column(primary_key=True)  # a hash of the text and the labels
    spans: Mapped[list[Any]] = mapped_column(JSON)


class ReviewRow(Base):
    """A project's latest review. Like its readings and findings, it has offsets and labels but no text."""

    __tablename__ = "reviews"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    made_at: Mapped[float]
    revision: Mapped[int]  # the project's, when the tasks were read
    summary: Mapped[dict[str, Any]] = mapped_column(JSON)


class ReadingRow(Base):
    """The spans that a model which never saw a text finds in it."""

    __tablename__ = "readings"
    __table_args__ = (Index("readings_by_task", "project", "task_id"),)

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)  # the training document's
    task_id: Mapped[int]
    fingerprint: Mapped[str]
    spans: Mapped[list[Any]] = mapped_column(JSON)
    mended: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # a `Mended`
    tokens: Mapped[int] = mapped_column(default=1)
    rows: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)  # for the scorer: a list of `Row`


class DecisionRow(Base):
    """A lead's word on a phrase, or on one place of a task."""

    __tablename__ = "decisions"
    __table_args__ = (Index("decisions_by_task", "project", "task_id"),)

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    made_at: Mapped[float]
    task_id: Mapped[int | None]
    content: Mapped[dict[str, Any]] = mapped_column(JSON)  # a `phrase` with its `PhraseRule`; or spans, without text


class FindingRow(Base):
    """A finding, or a dispute."""

    __tablename__ = "findings"
    __table_args__ = (
        Index("findings_by_score", "project", "is_dispute", "dismissed", "decided_by", "score", "id", "task_id"),
    )

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    task_id: Mapped[int]
    score: Mapped[float]
    content: Mapped[dict[str, Any]] = mapped_column(JSON)
    dismissed: Mapped[bool] = mapped_column(default=False)  # then it outlasts later reviews
    is_dispute: Mapped[bool] = mapped_column(default=False)
    decided_by: Mapped[str | None]


class DownloadRow(Base):
    """Something that a lead has asked a worker to make. Its file is in the data folder."""

    __tablename__ = "downloads"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    asked_at: Mapped[float]
    wanted: Mapped[dict[str, Any]] = mapped_column(JSON)  # an `Order`
    made_at: Mapped[float | None]  # or failed at
    name: Mapped[str | None]  # of the file, unless it failed
    size: Mapped[int] = mapped_column(default=0)  # in bytes
    notes: Mapped[list[str]] = mapped_column(JSON, default=list)  # what it holds and lacks, or why it failed


class JobRow(Base):
    """One kind of work for one project: when it is due, who is doing it, and how it last ended."""

    __tablename__ = "jobs"

    project: Mapped[str] = mapped_column(ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[float | None]
    deadline: Mapped[float | None]  # further events cannot put it off beyond this
    seen: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)  # of the project, by `reconcile`
    lease: Mapped[str | None]  # the token of the worker that runs it
    lease_until: Mapped[float] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    message: Mapped[str | None]
    progress: Mapped[dict[str, Any] | None] = mapped_column(JSON)


class WorkerRow(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    jobs: Mapped[str]  # the kinds that it takes, joined by commas
    seen_at: Mapped[float]
