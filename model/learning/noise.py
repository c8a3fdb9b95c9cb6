"""Finding runs of annotations that look random. `weights.py` then gives those the weight 0.

Each annotator's work goes through a CUSUM test (Page 1954), whose sum grows when a known phrase is labelled otherwise
than before. A suspect run is cleared if it follows a rule or agrees with itself, as work under new guidelines does.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .. import constants
from ..text import Phrase, PhraseSet, tokenized
from .documents import TrainingDocument, is_held_out, up_to_words


class _Check(NamedTuple):
    """The label that a phrase usually has, and the one that it was given this time, if any."""

    usual: str
    given: str | None


class _Habits:
    """The labels that phrases have been given."""

    def __init__(self) -> None:
        self._phrases = PhraseSet()
        self._labels: dict[Phrase, Counter[str | None]] = defaultdict(Counter)  # None counts the times left unmarked

    def check(self, document: TrainingDocument) -> dict[Phrase, _Check]:
        """Compare each known phrase in the document with its usual label."""
        text, checks = tokenized(document), {}
        for where in self._phrases.find(text):
            counts = self._labels[text.at(where)]
            usual = {label for label, count in counts.items() if label and 3 * count >= counts.total() - counts[None]}
            if not usual or usual & document.unknown:
                continue
            if where in text.marks:
                given = min(usual & text.marks[where] or text.marks[where])
                checks[text.at(where)] = _Check(given if given in usual else min(usual), given)
            elif counts.total() >= constants.MARKS_TO_EXPECT * (1 + 2 * counts[None]) and not text.parent(where):
                checks.setdefault(text.at(where), _Check(min(usual), None))
        return checks

    def learn(self, documents: Iterable[TrainingDocument]) -> None:
        for document in documents:
            text = tokenized(document)
            for where in text.marks:
                self._phrases.add(text.at(where))
            for where in self._phrases.find(text):
                if where in text.marks or not text.parent(where):
                    self._labels[text.at(where)].update(text.marks.get(where) or [None])


@dataclass
class _Run:
    """An annotator's latest documents, while they are under suspicion."""

    documents: list[TrainingDocument] = field(default_factory=list)
    checks: list[dict[Phrase, _Check]] = field(default_factory=list)
    suspicion: float = 0
    peak: float = 0
    worst: int = 0  # how many of the documents there were at the peak

    def add(self, document: TrainingDocument, checks: dict[Phrase, _Check]) -> None:
        self.documents.append(document)
        self.checks.append(checks)
        for usual, given in checks.values():
            self.suspicion += constants.CONFIRMED if usual == given else constants.CONTRADICTED
        if self.suspicion >= self.peak:
            self.peak, self.worst = self.suspicion, len(self.documents)

    @property
    def is_over(self) -> bool:
        return self.suspicion <= max(0, self.peak - constants.SUSPICION_LIMIT)

    def random_part(self) -> int:
        """How many of the run's first documents look random."""
        if self.peak < constants.SUSPICION_LIMIT:
            return 0
        documents = self.documents[: self.worst]
        checks = [each for row in self.checks[: self.worst] for each in row.items()]
        contradicted = {phrase for phrase, (usual, given) in checks if usual != given}
        marks = sum(len(document.spans) for document in documents)
        if len(contradicted) < constants.PHRASES_TO_TELL or _follows_a_rule([check for _, check in checks], marks):
            return 0
        return 0 if _agrees_with_itself(documents) else self.worst


def _follows_a_rule(checks: list[_Check], marks: int) -> bool:
    """Whether each old label became one new label, or was only dropped. Marks made anywhere at all fit no habit."""
    given: dict[str, Counter[str]] = defaultdict(Counter)
    for usual, label in checks:
        given[usual].update([label] if label else [])
    compared = sum(labels.total() for labels in given.values())
    by_the_rule = sum(max(labels.values(), default=0) for labels in given.values())
    return compared >= constants.KNOWN_MARKS * marks and by_the_rule >= constants.RULE_AGREEMENT * compared


def _agrees_with_itself(documents: list[TrainingDocument]) -> bool:
    own, kept = _Habits(), list[bool]()
    for document in documents:
        kept += [usual == given for usual, given in own.check(document).values()]
        own.learn([document])
    return len(kept) >= constants.PHRASES_TO_TELL and sum(kept) >= constants.SELF_AGREEMENT * len(kept)


def _random_runs(documents: Sequence[TrainingDocument]) -> list[TrainingDocument]:
    _held = [tokenized(document) for document in documents]  # so that each is tokenized once
    habits, runs, found = _Habits(), defaultdict[int | None, _Run](_Run), list[TrainingDocument]()
    for document in documents:
        if document.ground_truth:
            habits.learn([document])
            continue
        (run := runs[document.annotator]).add(document, habits.check(document))
        if run.is_over:
            del runs[document.annotator]
            found += run.documents[: (count := run.random_part())]
            habits.learn(run.documents[count:])
    return [*found, *(each for run in runs.values() for each in run.documents[: run.random_part()])]


def random_work(documents: Sequence[TrainingDocument], learned: Container[str] = ()) -> dict[str, Any]:
    """By task, who labelled it at random and when. `learned` are the keys of the documents that the model has learned.

    A large project is not read whole: its latest learned documents set the habits, and its latest others are checked.
    """
    kinds: dict[tuple[bool, bool], list[TrainingDocument]] = defaultdict(list)
    for document in reversed(documents):
        kinds[document.key in learned, is_held_out(document.text)].append(document)
    words = constants.CHECKED_WORDS
    while True:
        keys = {document.key for kind in kinds.values() for document in up_to_words(kind, words)}
        checked = sorted((each for each in documents if each.key in keys), key=lambda each: each.key not in learned)
        found = _random_runs(documents if (whole := len(keys) == len(documents)) else checked)
        if whole or sum(each.words for each in found) < words / 2:
            return {each.task: [each.annotator, each.annotated_at] for each in found}
        words *= 2  # too little is left to fill a round
