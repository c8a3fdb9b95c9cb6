"""What suggests spans to an annotator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..progress import Progress, silent
from ..text import Document, Span, tokenized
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
    rename: Callable[[str], str | None] = str  # gives a label of the other sources its current name, if it has one

    def suggest(
        self, texts: Sequence[str], model_spans: Sequence[list[Span]] = (), progress: Progress = silent
    ) -> list[list[Span]]:
        """The spans to show in each text. A caller that has run the model already passes its spans."""
        _held = [tokenized(Document(text)) for text in texts]  # so that the sources and `combine` share the tokens
        found = {source.name: [*map(self._renamed, source.find(texts, progress))] for source in self.other_sources}
        if self.model:
            found[self.model.name] = list(model_spans) or self.model.find(texts, progress)
        by_text = ({name: spans[index] for name, spans in found.items()} for index in range(len(texts)))
        return [combine(text, spans, self.memory, self.rule) for text, spans in zip(texts, by_text, strict=True)]

    def _renamed(self, spans: list[Span]) -> list[Span]:
        return [replace(span, label=label) for span in spans if (label := self.rename(span.label))]
