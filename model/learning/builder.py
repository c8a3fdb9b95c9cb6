"""Building a project's recommender. The web process, the workers and `simulate` all get theirs here."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from .. import constants
from ..batches import take
from ..scoring.decoder import Decoder, Overlaps
from ..scoring.fitting import Rows, of_a_project
from ..scoring.nesting import Nesting, Policy
from ..scoring.scorer import Scorer, prior
from ..suggest.cached_tagger import CachedTagger
from ..suggest.memory import PhraseMemory
from ..suggest.recommender import Recommender
from ..suggest.source import Source
from ..text.decisions import PhraseRules
from .documents import TrainingDocument
from .version import Version


@dataclass(frozen=True)
class Preferences:
    """What a project's own settings say of its suggestions."""

    rename: Callable[[str], str | None] = str  # gives a label its current name, if it has one
    threshold: float = constants.THRESHOLD
    thresholds: Mapping[str, float] = field(default_factory=dict)
    nesting: Policy | None = None  # instead of the preset's
    kinds: Container[str] | None = None  # of relations, attributes and choices, if only these may be suggested
    decided: PhraseRules = field(default_factory=PhraseRules)


class RecommenderBuilder:
    """Keeps what it has worked out, so that after an annotation only that one document has to be read."""

    def __init__(self, other_sources: Sequence[Source] = ()) -> None:
        self.other_sources = other_sources
        self._memory = PhraseMemory()
        self._scorer, self._fitted_on = prior(), list[Rows]()

    def build(
        self,
        version: Version | None,
        newest_first: Iterable[TrainingDocument],
        preferences: Preferences = Preferences(),
        rows: Mapping[str, Rows] = {},
    ) -> Recommender:
        """The memory is of the documents, and the scorer is fitted to the `rows` of their tasks."""
        documents = remembered(newest_first)
        unlearned = {at for at, each in enumerate(documents) if not (version and version.lineage.has_learned(each))}
        self._memory = PhraseMemory(documents, unlearned, self._memory, bool(version and version.tagger.cuts))
        seen, model = Nesting(chain.from_iterable(each.pairs for each in documents)), None
        overlaps = Overlaps.under(preferences.nesting or "as-seen", seen, crossing=False)
        if version:
            model = CachedTagger(tagger := version.tagger.renamed(preferences.rename))
            policy = preferences.nesting or tagger.preset.nesting
            overlaps = Overlaps.under(policy, seen.joined(tagger.nesting), tagger.description.crossing)
        tasks = dict.fromkeys(each.task for each in reversed(documents))
        return Recommender(
            model,
            self.other_sources,
            self._memory,
            self._fitted([rows[task] for task in tasks if task in rows][: constants.SCORED_TASKS]),
            Decoder(overlaps, preferences.threshold, preferences.thresholds),
            preferences.rename,
            preferences.kinds,
            is_taught=bool(version and version.lineage.is_taught),
            decided=preferences.decided,
        )

    def _fitted(self, newest_first: list[Rows]) -> Scorer:
        if newest_first != self._fitted_on:
            self._scorer, self._fitted_on = of_a_project(newest_first), newest_first
        return self._scorer


def remembered(newest_first: Iterable[TrainingDocument]) -> list[TrainingDocument]:
    """The latest documents of full weight that fit the phrase memory, oldest first."""
    trusted = (document for document in newest_first if document.weight == 1)
    return take(trusted, lambda document: len(document.text), constants.MEMORY_CHARACTERS)[::-1]
