"""A project's labeling config and options together: how its stored annotations are read today."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from ...model.learning.documents import Lesson
from ...model.learning.noise import looks_random
from ...model.learning.vote import merge
from ...model.suggest.combine import Policy
from ...model.text.spans import Document
from ..labelstudio.config import Config, Label, TextTag, parse_config
from ..labelstudio.options import Options, parse_options
from ..labelstudio.results import count_strays, to_spans
from ..limits import TEXT_CHARACTERS
from ..store.labelled import LabelledTask, Submission
from ..store.tables import ProjectRow


class LabelledText(NamedTuple):
    """One text of a task, with the annotations that count, oldest first."""

    task: int
    tag: str
    annotations: list[tuple[Submission, Document]]

    @property
    def lesson(self) -> Lesson:
        """A ground truth wins, and else the vote."""
        truths = [pair for pair in self.annotations if pair[0].ground_truth]
        counted = truths[-1:] or self.annotations
        merged = merge([document for _, document in counted])
        return Lesson(f"{self.task}/{self.tag}", merged, counted[-1][0].annotator, bool(truths))


def task_of(key: str) -> int:
    """The task that a lesson's key belongs to."""
    return int(key.partition("/")[0])


@dataclass(frozen=True)
class Guidelines:
    config: Config
    options: Options

    @classmethod
    def of(cls, project: ProjectRow) -> Self:
        return cls(parse_config(project.label_config), parse_options(project.options))

    @cached_property
    def labels(self) -> dict[str, Label]:
        return {label.name: label for tag in self.config for label in tag.labels}

    def current_name(self, name: str) -> str | None:
        """What a label of any age is called now, or None if it is gone. It may have gained or lost its tag's name."""
        tag, _, value = name.partition("/")
        rename = self.options.rename
        for wanted in (rename(name), f"{tag}/{rename(value)}"):
            for label in (self.labels.get(wanted), *self.labels.values()):
                if label and wanted in (label.name, label.value, label.alias, f"{label.tag}/{label.value}"):
                    return label.name
        return None

    def policy(self, tuned: Policy) -> Policy:
        """A version's tuned policy, overruled by the options."""
        options = self.options
        own = {} if options.threshold else {self.current_name(name): at for name, at in tuned.thresholds.items()}
        own |= {self.current_name(name): at for name, at in options.thresholds.items()}
        own |= {self.current_name(name): 2.0 for name in options.hide_labels}
        thresholds = {name: at for name, at in own.items() if name}
        return tuned.model_copy(update={"threshold": options.threshold or tuned.threshold, "thresholds": thresholds})

    def trusted(self, lessons: list[Lesson], learned: Container[str] = ()) -> list[Lesson]:
        left_out = looks_random(lessons, learned) if self.options.leave_out_random else set()
        return [lesson for lesson in lessons if lesson.key not in left_out]

    def read(
        self,
        tasks: Iterable[LabelledTask],
        left_out: Counter[str] | None = None,
        file: Callable[[str], str | None] = lambda url: None,
        longest: float = TEXT_CHARACTERS,
    ) -> list[LabelledText]:
        """Each labelled text. `left_out` counts unreadable spans by reason; `file` gives texts that are not stored."""
        left_out = Counter() if left_out is None else left_out
        texts = []
        for task in tasks:
            submissions = _one_each(task.submissions, self.options.leave_out_annotators)
            if strays := sum(count_strays(self.config, each.result) for each in submissions):
                left_out["on a Text tag that the labeling config lacks"] += strays
            for tag in self.config:
                readers = [each for each in submissions if not each.offered or tag.name in each.offered]
                if not readers:  # the text was added to the config later
                    continue
                text = tag.read(task.data)
                if text is not None and tag.is_url:
                    text = task.files.get(text, None) or file(text)
                documents = [self._document(tag, text or "", each, left_out) for each in readers]
                if text and len(text) > longest:
                    left_out[f"in a text of more than {longest:,} characters"] += sum(
                        len(each.spans) for each in documents
                    )
                elif text is not None:
                    texts.append(LabelledText(task.id, tag.name, list(zip(readers, documents, strict=True))))
                elif spans := sum(len(document.spans) for document in documents):
                    what = "the file was not fetched for" if tag.is_url else "no text in"
                    left_out[f"{what} the task's data field {tag.field!r}"] += spans
        return texts

    def _document(self, tag: TextTag, text: str, submission: Submission, left_out: Counter[str]) -> Document:
        offered, rename = (submission.offered or {}).get(tag.name, {}), self.options.rename
        spans, unread = to_spans(tag, submission.result, lambda written: rename(offered.get(written, written)))
        left_out.update(unread)
        known = {rename(value) for value in offered.values()}
        unknown = {label.name for label in tag.labels if offered and not known & {label.value, label.name}}
        return Document(text, tuple(spans), frozenset(unknown - {span.label for span in spans}))


def _one_each(submissions: list[Submission], left_out: Collection[int]) -> list[Submission]:
    """Each annotator has one vote, their latest. Imports all bear one name, so each of them has its own."""
    latest: dict[Any, Submission] = {}
    for each in submissions:
        if each.annotator not in left_out:
            voter = (each.annotator,) if each.submitted and each.annotator and not each.ground_truth else each.id
            latest.pop(voter, None)
            latest[voter] = each
    return list(latest.values())
