"""What suggests spans to an annotator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..progress import Progress, silent
from ..text import Detail, Document, Span, tokenized
from .cached_tagger import CachedTagger
from .combine import DecisionRule, combine
from .memory import PhraseMemory
from .record import Record
from .source import MODEL, Source
from .weighing import Weighed, weigh

Answers = Mapping[str, Sequence[Span]]
"""For one text, the spans of sources that the caller has asked itself, by their names."""


@dataclass(frozen=True)
class Recommender:
    """A project's sources of spans, its phrase memory, and the rules that turn their scores into suggestions."""

    model: CachedTagger | None
    other_sources: Sequence[Source]
    memory: PhraseMemory
    rule: DecisionRule  # for the model's scores
    rename: Callable[[str], str | None] = str  # gives a label of the other sources its current name, if it has one
    record: Record = field(default_factory=Record)
    source_rule: DecisionRule = field(default_factory=DecisionRule)  # for the other sources' precisions
    stands_alone: bool = False  # whether there is a model, and the other sources have not taught it

    def suggest(
        self, texts: Sequence[str], model_spans: Sequence[list[Span]] = (), progress: Progress = silent
    ) -> list[list[Span]]:
        """The spans to show in each text."""
        return [each.spans for each in self.weigh(texts, model_spans, progress)]

    def weigh(
        self,
        texts: Sequence[str],
        model_spans: Sequence[list[Span]] = (),
        progress: Progress = silent,
        answers: Sequence[Answers] = (),
    ) -> list[Weighed]:
        """A caller that has run the model already passes its spans."""
        _held = [tokenized(Document(text)) for text in texts]  # so that the sources and `combine` share the tokens
        found = {source.name: source.find(texts, progress) for source in self.other_sources}
        modelled = (list(model_spans) or self.model.find(texts, progress)) if self.model else [None] * len(texts)
        weighed = []
        for index, (text, spans) in enumerate(zip(texts, modelled, strict=True)):
            own = combine(text, spans, self.memory, self.rule)
            others = {name: each[index] for name, each in found.items()} | dict(answers[index] if answers else {})
            by_source = {name: self._renamed(each) for name, each in others.items()} | {MODEL: own}
            weighed.append(
                weigh(text, by_source, self.memory, self.record, self.source_rule, self.stands_alone)
                if others
                else Weighed(own, [])
            )
        return weighed

    def details(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span]], progress: Progress = silent
    ) -> list[list[Detail]]:
        """The relations and attributes to show with these spans, whichever source they came from."""
        found = self.model.tagger.details(texts, spans, progress) if self.model else [[] for _ in texts]
        return [[*filter(self.rule.shows, details)] for details in found]

    def annotate(
        self,
        texts: Sequence[str],
        model_spans: Sequence[list[Span]] = (),
        progress: Progress = silent,
        answers: Sequence[Answers] = (),
    ) -> list[Document]:
        """Each text with all that is shown in it."""
        spans = [each.spans for each in self.weigh(texts, model_spans, progress, answers)]
        rows = zip(texts, spans, self.details(texts, spans, progress), strict=True)
        return [Document(text, tuple(shown)).with_details(details) for text, shown, details in rows]

    def without_cache(self) -> "Recommender":
        """The same, for texts of which nothing may stay on disk."""
        return replace(self, model=self.model and self.model.without_cache())

    def _renamed(self, spans: Sequence[Span]) -> list[Span]:
        return [replace(span, label=label) for span in spans if (label := self.rename(span.label))]
