"""What suggests spans to an annotator: sources propose, the scorer gives each span a chance, the decoder chooses."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .. import constants
from ..linking import linker
from ..linking.documents import Linking, likeliest
from ..progress import Progress, silent
from ..scoring.decoder import Decoder
from ..scoring.features import MODEL, Candidate, Features, of_a_detail
from ..scoring.scorer import Scorer, prior
from ..text import Detail, Document, Span, tokenized
from ..text.decisions import PhraseRules, apply
from .cached_tagger import CachedTagger
from .candidates import Answers, Modelled, gather
from .memory import PhraseMemory
from .record import backers
from .source import Source


class Suggested(NamedTuple):
    """What is shown in one text, and all that could have been. The scorer learns what became of those."""

    shown: Document
    candidates: Sequence[Candidate] = ()
    details: Sequence[tuple[Detail, Features]] = ()
    concepts: Mapping[Span, Sequence[linker.Candidate]] = {}  # of the spans that are shown


@dataclass(frozen=True)
class Recommender:
    model: CachedTagger | None = None
    other_sources: Sequence[Source] = ()
    memory: PhraseMemory = field(default_factory=PhraseMemory)
    scorer: Scorer = field(default_factory=prior)
    decoder: Decoder = field(default_factory=Decoder)
    rename: Callable[[str], str | None] = str  # gives a label of the other sources its current name, if it has one
    kinds: Container[str] | None = None  # of relations, attributes and choices, if only these may be suggested
    is_taught: bool = False  # whether the other sources have taught the model
    decided: PhraseRules = field(default_factory=PhraseRules)
    linking: Linking | None = None

    def suggest(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        """The spans to show in each text."""
        return [*map(self.chosen, texts, self.candidates(texts, progress=progress))]

    def annotate(
        self,
        texts: Sequence[str],
        model_spans: Sequence[list[Span]] = (),
        progress: Progress = silent,
        answers: Sequence[Answers] = (),
    ) -> list[Suggested]:
        """The spans with their details, whichever source the spans came from."""
        candidates = self.candidates(texts, model_spans, progress, answers)
        spans = [*map(self.chosen, texts, candidates)]
        details = self.model.tagger.details(texts, spans, progress) if self.model else [[] for _ in texts]
        return [*map(self._described, texts, spans, candidates, details)]

    def candidates(
        self,
        texts: Sequence[str],
        model_spans: Sequence[list[Span]] = (),
        progress: Progress = silent,
        answers: Sequence[Answers] = (),
    ) -> list[list[Candidate]]:
        """Each with its chance. A caller that has run the model, or has asked slow sources, passes what they found."""
        _held = [tokenized(Document(text)) for text in texts]  # so that the sources and the memory share the tokens
        found = {source.name: source.find(texts, progress) for source in self.other_sources}
        modelled: Sequence[Modelled | None] = [None] * len(texts)
        if self.model:
            scale, name = self.model.tagger.calibration, "taught" if self.is_taught else MODEL
            modelled = [Modelled(spans, scale, name) for spans in model_spans or self.model.find(texts, progress)]
        scored = []
        for index, text in enumerate(texts):
            others = {name: each[index] for name, each in found.items()} | dict(answers[index] if answers else {})
            scored.append(self._scored(text, modelled[index], others))
        return scored

    def from_model(self, text: str, modelled: Modelled) -> Suggested:
        """The spans, with what another model has found in place of its own."""
        answers = {source.name: source.find([text])[0] for source in self.other_sources}
        candidates = self._scored(text, modelled, answers)
        return Suggested(Document(text, tuple(self.chosen(text, candidates))), candidates)

    def without_cache(self) -> "Recommender":
        """The same, for texts of which nothing may stay on disk."""
        return replace(self, model=self.model and self.model.without_cache())

    def _scored(self, text: str, modelled: Modelled | None, answers: Answers) -> list[Candidate]:
        renamed = {name: self._renamed(spans) for name, spans in answers.items()}
        return self.scorer.score([*gather(text, modelled, renamed, self.memory, self.scorer)], self.decoder.overlaps)

    def chosen(self, text: str, candidates: Sequence[Candidate]) -> list[Span]:
        """A span that another source proposes bears the model's name only if the model is for it."""
        by_span = {each.span: each for each in candidates}
        chosen = (
            replace(span, sources=backers(by_span[span]) or span.sources) for span in self.decoder.choose(by_span)
        )
        decided = apply(Document(text, tuple(chosen)), self.decided).document
        return [span for span in decided.spans if self.decoder.passes(span)]

    def _described(self, text: str, spans: list[Span], candidates: list[Candidate], found: list[Detail]) -> Suggested:
        details = [(each, of_a_detail(each)) for each in found if self.kinds is None or each.kind in self.kinds]
        scored = (replace(each, score=self.scorer.chance(features)) for each, features in details)
        likely = [each for each in scored if each.score >= constants.THRESHOLD]
        concepts = self.linking.candidates(text, spans) if self.linking else {}
        shown = Document(text, tuple(spans)).with_details([*likely, *likeliest(concepts)])
        return Suggested(shown, candidates, details, concepts)

    def _renamed(self, spans: Sequence[Span]) -> list[Span]:
        return [replace(span, label=label) for span in spans if (label := self.rename(span.label))]
