"""What suggests spans to an annotator."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..text.spans import Span
from .cached_tagger import CachedTagger
from .combine import DecisionRule, combine
from .memory import PhraseMemory
from .source import Source


@dataclass(frozen=True)
class Recommender:
    """A project's sources of spans, its phrase memory, and the rule that turns their scores into suggestions."""

    model: CachedTagger | None
    other_sources: Sequence[Source]
    memory: PhraseMemory
    rule: DecisionRule

    def suggest(self, texts: Sequence[str], model_spans: Sequence[list[Span]] | None = None) -> list[list[Span]]:
        """The spans to show in each text. A caller that has run the model already passes its spans."""
        found = {source.name: source.find(texts) for source in self.other_sources}
        if self.model:
            found[self.model.name] = self.model.find(texts) if model_spans is None else list(model_spans)
        return [
            combine(text, {name: spans[index] for name, spans in found.items()}, self.memory, self.rule)
            for index, text in enumerate(texts)
        ]
