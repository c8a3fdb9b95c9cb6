"""The rows of a project's data set, and those that people labelled."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from ...model.progress import Progress, silent
from ...model.text import Document, describe_left_out, trimmed_details, trimmed_spans
from ..labelstudio.details import are_plain, as_choices, first_of_each
from ..labelstudio.object_tag import ObjectTag
from ..labelstudio.other_results import OtherResult, object_of, placed, unread_in
from ..labelstudio.task_data import UnreadableTaskError
from ..labelstudio.text_object import TextObject
from ..projects.curation import evidence_of
from ..projects.schema import LabelSchema, open_stored
from ..store import Database, LabelledTask, ProjectRow, Submission, labelled_ids, labelled_tasks

_TASKS_NAMED = 50  # in one warning


class Row(NamedTuple):
    """One text of a task."""

    task: int
    data: Any  # all of the task's
    tag: ObjectTag
    document: Document
    work: Sequence[Submission] = ()  # the annotations that were merged
    others: Sequence[OtherResult] = ()  # of those


@dataclass
class Omissions:
    """What a data set lacks, and why."""

    spans: Counter[str] = field(default_factory=Counter)  # and details
    tasks: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # with a text that is left out
    remarks: list[str] = field(default_factory=list)

    def leave_out(self, task: int, reason: str) -> None:
        if self.tasks[reason][-1:] != [task]:
            self.tasks[reason].append(task)

    @property
    def warnings(self) -> list[str]:
        named = (f"a text is left out of {_named(tasks)}: {reason}" for reason, tasks in self.tasks.items())
        return [*self.remarks, *describe_left_out(self.spans), *named]


def _named(tasks: list[int]) -> str:
    more = f" and {len(tasks) - _TASKS_NAMED:,} more" if tasks[_TASKS_NAMED:] else ""
    numbers = ", ".join(map(str, tasks[:_TASKS_NAMED]))
    return f"each of {len(tasks):,} tasks ({numbers}{more})" if tasks[1:] else f"task {numbers}"


class People:
    """Merges one task's annotations at a time. It first reads them all, to see which details each was asked for."""

    def __init__(self, session: Session, project: ProjectRow, omissions: Omissions) -> None:
        self._schema, self._evidence, self._omissions = LabelSchema.of(project), evidence_of(project), omissions
        stored = (self._schema.read([task], longest=math.inf) for task in labelled_tasks(session, project.key))
        self._unasked = self._schema.unasked_in(text for texts in stored for text in texts)
        self._ids = self._schema.ids_of(labelled_tasks(session, project.key))

    def rows(self, task: LabelledTask, file: Callable[[str], str | None] = lambda url: None) -> list[Row]:
        """`file` gives the texts that are not stored."""
        texts = self._schema.read([task], self._omissions.spans, file, longest=math.inf, ids=self._ids)
        tags = {tag.name: tag for tag in self._schema.tags_in(task.data)} if texts else {}
        merged = (text.with_unasked(self._unasked).merged(self._evidence) for text in texts)
        rows = [
            Row(task.id, task.data, tags[text.tag], self._tidied(document), [each for each, _ in text.annotations])
            for text, document in zip(texts, merged, strict=True)
        ]
        results = [result for each in task.submissions for result in as_choices(each.result, tags.values())]
        if are_plain(results) and set(map(object_of, results)) <= tags.keys():
            return rows
        return self._with_others(rows, [open_stored(row.tag, task, file, math.inf) for row in rows])

    def _with_others(self, rows: list[Row], texts: list[TextObject]) -> list[Row]:
        """A result that is about none of a task's texts goes with the first."""
        names, completed = [row.tag.name for row in rows], []
        for row, shown in zip(rows, texts, strict=True):
            others = list[OtherResult]()
            for work in row.work:
                pairs = ((object_of(each), each) for each in unread_in(work.result, texts))
                own = [each for name, each in pairs if (name if name in names else names[0]) == row.tag.name]
                spans = first_of_each(shown.to_marked(work.result, self._schema.options.rename)[0]) if own else {}
                others += placed(own, spans, [row.tag.name])
            completed.append(row._replace(others=others))
        return completed

    def _tidied(self, document: Document) -> Document:
        inside = [span for span in document.spans if 0 <= span.start <= span.end <= len(document.text)]
        self._omissions.spans["outside the text"] += len(document.spans) - len(inside)
        document = replace(document, spans=tuple(inside))
        return replace(document, spans=tuple(trimmed_spans(document))).with_details(trimmed_details(document))


def annotated_rows(database: Database, key: str, omissions: Omissions, progress: Progress = silent) -> Iterator[Row]:
    """Of the stored tasks, in the order of their ids."""
    with database.read() as session:
        project, ids = session.get_one(ProjectRow, key), sorted(labelled_ids(session, key))
        people, schema = People(session, project, omissions), LabelSchema.of(project)
        for done, task in enumerate(labelled_tasks(session, key, ids), 1):
            yield from (rows := people.rows(task))
            for fault in _faults(schema, task, {row.tag.name for row in rows}):
                omissions.leave_out(task.id, fault)
            progress("exporting", done, len(ids))


def _faults(schema: LabelSchema, task: LabelledTask, read: set[str]) -> Iterator[str]:
    """Why the task's other texts cannot be read. One that can be is only not annotated."""
    try:
        for tag in schema.tags_in(task.data):
            if tag.name not in read:
                open_stored(tag, task, lambda url: None, math.inf)
    except UnreadableTaskError as error:
        yield str(error)
