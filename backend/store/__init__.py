"""The database's tables and queries. The rules that change them are in `projects/`."""

from .database import DATABASE_FILE, Database, open_database, storage_trouble
from .labelled import (
    LabelledTask,
    Submission,
    count_trainable,
    efforts_of,
    has_later_annotation,
    labelled_ids,
    labelled_tasks,
    latest_ids,
    measured_edits,
    shown_suggestions,
)
from .rows import (
    annotation_ids,
    by_id,
    changed_task_ids,
    delete_suggestions,
    deleted_task_ids,
    deleted_tasks,
    is_forgotten,
    suggested_since,
    suggestion_times,
    task_ids,
)
from .tables import (
    AnnotationRow,
    AnswerRow,
    CopiedRow,
    DecisionRow,
    DownloadRow,
    ErasedRow,
    FindingRow,
    JobRow,
    OfferRow,
    ProjectRow,
    ReviewRow,
    SourceRow,
    SuggestionRow,
    TaskRow,
    VersionRow,
    VocabularyRow,
    WorkerRow,
)
