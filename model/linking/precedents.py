"""The links that annotators have made, with each phrase as hashes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

from .ngrams import Grams, Index

K = TypeVar("K")

NO_CONCEPT = ""  # for a phrase whose suggested concept was taken away. Only `latest` knows of it


class Precedent(NamedTuple):
    """A phrase that was given a concept."""

    phrase: int  # the hash of its folded spelling
    grams: Grams
    numbers: frozenset[int]
    label: str
    concept: str
    name: str = ""  # as it was typed, if there is no vocabulary
    spelling: str = ""  # of the span, likewise only then. It is never saved


ByTask = Mapping[Hashable, tuple[Precedent, ...]]
"""The oldest task first."""


@dataclass(frozen=True, eq=False)
class Precedents:
    """All of a project's. A changed copy shares all that the change leaves alone."""

    listed: Index  # of the vocabulary, which says how rare each trigram is
    by_task: ByTask = field(default_factory=dict)
    by_phrase: Mapping[int, ByTask] = field(default_factory=dict)
    by_concept: Mapping[str, ByTask] = field(default_factory=dict)

    def changed(self, changes: ByTask) -> Self:
        by_task = {task: own for task, own in self.by_task.items() if task not in changes}
        return replace(
            self,
            by_task=by_task | {task: own for task, own in changes.items() if own},
            by_phrase=self._regrouped(self.by_phrase, changes, lambda each: each.phrase),
            by_concept=self._regrouped(self.by_concept, changes, lambda each: each.concept),
        )

    @cached_property
    def phrases(self) -> list[Precedent]:
        """One for each phrase, in an order that does not depend on the changes that led here."""
        firsts = (next(_linked(self.by_phrase[phrase]), None) for phrase in sorted(self.by_phrase))
        return [each for each in firsts if each]

    @cached_property
    def index(self) -> Index:
        return Index.build([each.grams for each in self.phrases], self.listed.rarity)

    def shares(self, phrase: int) -> dict[str, float]:
        """How often the phrase was given each concept."""
        counts = Counter(each.concept for each in _linked(self.by_phrase.get(phrase, {})))
        return {concept: count / counts.total() for concept, count in counts.items()}

    def latest(self, phrase: int, label: str) -> set[str]:
        """What the phrase was last given under this label, or else under any.

        A task that gives it several concepts is taken to have corrected some spans, and left the others as suggested.
        """
        tasks, latest = self.by_phrase.get(phrase, {}).values(), set[str]()
        with_label = [concepts for own in tasks if (concepts := {each.concept for each in own if each.label == label})]
        for concepts in with_label or filter(None, ({each.concept for each in own} - {NO_CONCEPT} for own in tasks)):
            latest = concepts - latest or concepts
        return latest

    def name_of(self, concept: str) -> str:
        """For a concept of no vocabulary: the name that was last typed, or else its commonest mention, or its id."""
        own = [*_linked(self.by_concept[concept])]
        spellings = Counter(each.spelling for each in own if each.spelling)
        typed = (each.name for each in reversed(own) if each.name)
        return next(typed, None) or max(spellings, key=spellings.__getitem__, default=concept)

    def _regrouped(self, groups: Mapping[K, ByTask], changes: ByTask, key: Callable[[Precedent], K]) -> dict[K, ByTask]:
        touched = {key(each) for task, own in changes.items() for each in (*self.by_task.get(task, ()), *own)}
        new = {at: {task: own for task, own in groups.get(at, {}).items() if task not in changes} for at in touched}
        for task, own in changes.items():
            for each in own:
                new[key(each)][task] = (*new[key(each)].get(task, ()), each)
        return {at: tasks for at, tasks in {**groups, **new}.items() if tasks}


def _linked(tasks: ByTask) -> Iterator[Precedent]:
    return (each for own in tasks.values() for each in own if each.concept != NO_CONCEPT)
