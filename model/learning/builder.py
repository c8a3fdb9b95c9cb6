"""Building a project's recommender. The web process, the workers and `simulate` all get theirs here."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from .. import constants
from ..batches import take
from ..suggest.cached_tagger import CachedTagger
from ..suggest.combine import DecisionRule
from ..suggest.memory import PhraseMemory
from ..suggest.phrase_list import PhraseList
from ..suggest.recommender import Recommender
from ..suggest.source import Source
from .documents import TrainingDocument
from .noise import without_random
from .version import Version


def build_recommender(
    version: Version | None,
    newest_first: Iterable[TrainingDocument],
    phrases: Mapping[str, Sequence[str]] | None = None,
    overrule: Callable[[DecisionRule], DecisionRule] = lambda tuned: tuned,
    leave_out_random: bool = True,
) -> Recommender:
    """`phrases` is the operator's list, with labels by phrase. `overrule` applies the project's own thresholds."""
    documents = remembered(newest_first)
    if leave_out_random:
        documents = without_random(documents)
    last = range(len(documents))[-constants.CORRECTING_TEXTS :]
    fresh = {index for index in last if not (version and version.lineage.has_learned(documents[index]))}
    rule = overrule(version.rule if version else DecisionRule())
    lowest_score = min(constants.LOWEST_SCORE, rule.threshold, *rule.thresholds.values())
    model = CachedTagger(version.tagger, lowest_score) if version else None
    other_sources: list[Source] = [PhraseList(phrases)] if phrases else []
    return Recommender(model, other_sources, PhraseMemory(documents, fresh), rule)


def remembered(newest_first: Iterable[TrainingDocument]) -> list[TrainingDocument]:
    """The latest documents that fit the phrase memory, oldest first."""
    return take(newest_first, lambda document: len(document.text), constants.MEMORY_CHARACTERS)[::-1]
