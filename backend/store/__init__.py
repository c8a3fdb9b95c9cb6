"""The database's tables and queries. The rules that change them are in `projects/`."""

from .database import Database, open_database
from .labelled import LabelledTask, Submission, count_trainable, labelled_ids, labelled_tasks, measured_edits
from .rows import annotation_ids, by_id, delete_suggestions, deleted_task_ids, suggestion_times, task_ids
from .tables import AnnotationRow, CopiedRow, JobRow, ProjectRow, SuggestionRow, TaskRow, VersionRow, WorkerRow
