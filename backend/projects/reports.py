"""Figures from the annotations: the edits that suggestions saved, and how far annotators agree."""

from collections import defaultdict
from collections.abc import Callable
from operator import add, sub
from typing import Any

from sqlalchemy.orm import Session

from ...model import constants
from ...model.learning.edits import Edits
from ...model.learning.vote import agreement
from ...model.text import Score, with_interval
from ...model.text.spans import SORTS, sort_of
from ..settings import version_name
from ..store import ProjectRow, labelled_ids, labelled_tasks, measured_edits
from .changes import Changes
from .schema import LabelSchema

_GROUPS = "versions", "labels", "annotators"


class Figures:
    """One project's running totals. An update reads only the tasks that have changed, so its cost does not grow."""

    def __init__(self) -> None:
        self._changes, self._unread = Changes(), set[int]()
        self._start()

    def _start(self) -> None:
        self._rows: dict[int, list[Any]] = defaultdict(list)  # by task, as `measured_edits` gives them
        self._totals: dict[str, dict[Any, list[int]]] = {group: defaultdict(lambda: [0] * 5) for group in _GROUPS}
        self._agreement: dict[int, dict[str, Score]] = {}  # by task

    def update(self, session: Session, project: ProjectRow, schema: LabelSchema | None, unread: set[int]) -> None:
        """`unread` are the annotators who accept suggestions unread, and so prove nothing of them."""
        with self._changes.since_last(session, project, (schema, unread)) as changed:
            self._unread = unread
            if changed is None:
                self._start()
            elif not changed:
                return
            for task in changed or ():
                for row in self._rows.pop(task, ()):
                    self._count(row, sub)
            for task, *row in measured_edits(session, project.key, changed):
                self._rows[task].append(row)
                self._count(row, add)
            if schema:
                self._compare(session, project.key, schema, changed)

    def work_saved(self, schema: LabelSchema | None) -> dict[str, Any]:
        """Edits over all annotations that began from a suggestion: overall, and by version, label and annotator.

        Details count in each but the labels. Each sort that there is also has figures of its own.
        """

        def current(name: str) -> str:
            renamed = schema and (schema.current_name if sort_of(name) == "span" else schema.current_kind)(name)
            return renamed or name

        names: dict[str, Callable[[Any], str]] = {
            "versions": version_name,
            "labels": current,
            "annotators": lambda annotator: str(annotator or "unknown"),
        }
        groups: dict[str, dict[str, Edits]] = {group: {} for group in _GROUPS}
        for group, named in groups.items():
            for key, counts in sorted(self._totals[group].items()):
                if any(counts):
                    name, edits = names[group](key), Edits(*counts)
                    named[name] = named[name] + edits if name in named else edits
        overall = sum(groups["labels"].values(), Edits())
        figures: dict[str, Any] = {
            key: {name: each.as_dict() for name, each in row.items()} for key, row in groups.items()
        }
        for name in figures["annotators"].keys() & map(str, self._unread):
            figures["annotators"][name]["saved"] = None
        for sort in SORTS:
            if own := {name: each for name, each in groups["labels"].items() if sort_of(name) == sort}:
                by_kind = {name: figures["labels"].pop(name) for name in own}
                figures[f"{sort}s"] = sum(own.values(), Edits()).as_dict() | {"labels": by_kind}
        return overall.as_dict() | figures

    def agreement(self) -> dict[str, dict[str, Any]]:
        """Over the latest tasks that have several annotations."""
        scores: dict[str, list[Score]] = defaultdict(list)
        for labels in self._agreement.values():
            for label, score in labels.items():
                scores[label].append(score)
        figures = ((label, with_interval(tasks)) for label, tasks in sorted(scores.items()))
        return {
            label: {"f1": each["f1"], "f1_interval": each["f1_interval"], "spans": each["gold"] + each["predicted"]}
            for label, each in figures
        }

    def _count(self, row: list[Any], operation: Callable[[int, int], int]) -> None:
        version, annotator, labels = row
        whole = [*map(sum, zip(*labels.values(), strict=True))] or [0] * 5
        cells = [("versions", version or 0, whole), ("annotators", annotator or 0, whole)]
        for group, key, counts in cells + [("labels", label, counts) for label, counts in labels.items()]:
            if group == "annotators" or annotator not in self._unread:
                self._totals[group][key] = [*map(operation, self._totals[group][key], counts)]

    def _compare(self, session: Session, key: str, schema: LabelSchema, changed: list[int] | None) -> None:
        """Which tasks count is looked up again only if one that has or had several annotations has changed."""
        had_several = [self._agreement.pop(task, None) is not None for task in changed or ()]
        has_several = (task.submissions[1:] for task in labelled_tasks(session, key, changed or []))
        if changed and not (any(had_several) or any(has_several)):
            return
        ids = labelled_ids(session, key, fewest=2)[-constants.AGREEMENT_TASKS :]
        for task in labelled_tasks(session, key, [id_ for id_ in ids if id_ not in self._agreement]):
            labels = self._agreement[task.id] = defaultdict(Score)
            for text in schema.read([task]):
                for label, score in agreement([document for _, document in text.annotations]).items():
                    labels[label] += score
        self._agreement = {id_: self._agreement[id_] for id_ in ids if id_ in self._agreement}
