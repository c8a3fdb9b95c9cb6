"""Building a project's recommender. The web process, the workers and `simulate` all get theirs here."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, filterfalse

from .. import constants
from ..batches import take
from ..suggest.cached_tagger import CachedTagger
from ..suggest.combine import DecisionRule
from ..suggest.memory import PhraseMemory
from ..suggest.recommender import Recommender
from ..suggest.record import Record
from ..suggest.source import Source
from ..text import Nesting, tokenized
from .documents import TrainingDocument
from .noise import RandomCheck, Screening
from .version import Version


class RecommenderBuilder:
    """Keeps what it has worked out, so that after an annotation only that one document has to be read."""

    def __init__(self, other_sources: Sequence[Source] = ()) -> None:
        self.other_sources = other_sources
        self._memory = PhraseMemory()
        self._check, self._checked = RandomCheck(), set[object]()

    def build(
        self,
        version: Version | None,
        newest_first: Iterable[TrainingDocument],
        screening: Screening | None = None,
        rename: Callable[[str], str | None] = str,
        overrule: Callable[[DecisionRule], DecisionRule] = lambda tuned: tuned,
        record: Record | None = None,
    ) -> Recommender:
        """With a `screening`, random labels are left out. `rename` and `overrule` apply the project's own settings."""
        documents = remembered(newest_first)
        _held = [tokenized(each) for each in documents if each not in self._memory]  # so that each is tokenized once
        if screening:
            documents = self._without_random(documents, screening)
        last = range(len(documents))[-constants.CORRECTING_TEXTS :]
        fresh = {index for index in last if not (version and version.lineage.has_learned(documents[index]))}
        self._memory = PhraseMemory(documents, fresh, self._memory, bool(version and version.tagger.cuts))
        tagger = version.tagger.renamed(rename) if version else None
        seen = Nesting(chain.from_iterable(each.pairs for each in documents))
        nesting: dict[str, object] = {"seen": seen}
        if tagger:  # one of the first release has no counts, and goes on suggesting what it did
            nesting = {
                "seen": seen.joined(tagger.nesting),
                "nesting": tagger.preset.nesting if tagger.nesting else "always",
            }
        rule = overrule((version.rule if version else DecisionRule()).model_copy(update=nesting))
        lowest_score = min(constants.LOWEST_SCORE, rule.threshold, *rule.thresholds.values())
        model = CachedTagger(tagger, lowest_score) if tagger else None
        source_rule = overrule(DecisionRule(crossing=rule.crossing, nesting=rule.nesting, seen=rule.seen))
        stands_alone = version is not None and not version.lineage.has_guesses
        return Recommender(
            model, self.other_sources, self._memory, rule, rename, record or Record(), source_rule, stands_alone
        )

    def _without_random(self, documents: list[TrainingDocument], screening: Screening) -> list[TrainingDocument]:
        """The last training has judged most of them. Those that have come since are judged here."""
        if len(self._checked) > 3 * len(documents):  # most of what it knows has left the memory
            self._check, self._checked = RandomCheck(), set()
        new = [each for each in documents if _form(each) not in self._checked]
        self._check.feed(new)
        self._checked.update(map(_form, new))
        suspect = {_form(each) for each in self._check.left_out()}

        def is_random(each: TrainingDocument) -> bool:
            return each.key in screening.left_out if screening.covers(each) else _form(each) in suspect

        return [*filterfalse(is_random, documents)] if suspect or screening.left_out else documents


def _form(document: TrainingDocument) -> object:
    """All that the check for random labels goes by."""
    return document.key, document.digest, document.annotator, document.ground_truth


def remembered(newest_first: Iterable[TrainingDocument]) -> list[TrainingDocument]:
    """The latest documents that fit the phrase memory, oldest first. Suspect ones are left out."""
    trusted = (document for document in newest_first if not document.suspect)
    return take(trusted, lambda document: len(document.text), constants.MEMORY_CHARACTERS)[::-1]
