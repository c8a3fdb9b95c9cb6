"""A trained model, ready to find spans."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from ..batches import batches
from ..cache import Cache
from ..devices import InferenceThread, batch_budget, choose_device, device_of, mixed_precision, place, send
from ..encoders import Encoders
from ..errors import DamagedError, PyramidError
from ..linking.documents import Linking
from ..linking.linker import Linker
from ..network import Pyramid
from ..progress import Progress, silent
from ..scoring.calibration import Calibration
from ..scoring.decoder import Decoder, Overlaps
from ..scoring.features import Candidate, of_the_model
from ..scoring.fitting import Row, Rows, fit
from ..scoring.nesting import Nesting, Policy
from ..scoring.scorer import Scorer
from ..text import NO_CUTS, Detail, Document, Span, trimmed_spans
from ..text.decisions import PhraseRules, apply
from .cells import SpanProbabilities, to_spans
from .chooser import Chooser
from .describer import Describer, as_found
from .folder import CONCEPTS, ConceptSettings, Description, encoder_place, read_folder, write_folder
from .windows import EncodedText, Window, encode_texts

_BATCH_TOKENS = 2048
_CHARACTERS_IN_MEMORY = 100_000
_FEW_CLASSES = 100  # with more, those two shrink in proportion, as each span has a number for each class
_DETAILS = "details."  # begins the names of the describer's weights
_CHOICES = {name: f"choices.{name}" for name in ("centre", "spread", "weights")}
_CARD = "A pyramid-ner model folder. `encoders/` holds copies of its encoders, whose own licences apply.\n"
_THREAD = InferenceThread()


class Tagger:
    """Finds nested and crossing spans in text. `load`, `predict`, `annotate` and `save` are its public interface."""

    def __init__(self, description: Description, encoders: Encoders, cache: Cache | None = None) -> None:
        self.description = description
        self.preset = preset = description.preset
        self.classes = description.tags
        self.cuts = description.cuts or NO_CUTS
        self.nesting = Nesting.from_rows(description.nesting)
        self.decided = PhraseRules(description.decided)
        self.encoders = encoders
        self.cache = cache
        self.network = Pyramid(preset, encoders.word_width, encoders.model_width, len(self.classes)).eval()
        # Only the remedy layer can be inside an entity: (depth, classes).
        inside = [[each.inside and layer < preset.depth - 1 for each in self.classes] for layer in range(preset.depth)]
        self._impossible = torch.tensor(inside)
        details = description.details
        self.describer = Describer(details, preset, self.network.words, encoders.device) if details else None
        self.chooser: Chooser | None = None
        self.linking: Linking | None = None
        place(self.network, encoders.device)

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> "Tagger":
        """Open a model folder, on CUDA if there is one unless `device` says otherwise."""
        return cls.load_moved(path, device, str)

    @classmethod
    def load_moved(cls, path: str | Path, device: str | None, locate: Callable[[str], str]) -> "Tagger":
        """`locate` gives the present name of each encoder."""
        description, weights = read_folder(Path(path))
        description = description.model_copy(update={"preset": description.preset.with_encoders(locate)})
        encoders = Encoders(description.preset, choose_device(device), description.encoder_hashes)
        for (name, part), then in zip(encoders.parts.items(), description.encoder_hashes, strict=False):
            if then not in (part.hash, part.fingerprint):
                raise PyramidError(f"the encoder {name} has changed since {path} was trained: restore it or retrain")
        tagger = cls(description, encoders)
        try:
            if tagger.describer:
                names = [name for name in weights if name.startswith(_DETAILS)]
                tagger.describer.network.load_state_dict({n.removeprefix(_DETAILS): weights.pop(n) for n in names})
            if classes := description.choices:
                tagger.chooser = Chooser(classes, **{name: weights.pop(key).numpy() for name, key in _CHOICES.items()})
            tagger.network.load_state_dict(weights)
        except (RuntimeError, KeyError):
            raise DamagedError(f"the model in {path} is damaged: its weights do not fit its settings") from None
        if concepts := description.concepts:
            labels = None if concepts.labels is None else frozenset(concepts.labels)
            tagger.linking = Linking(Linker.load(Path(path) / CONCEPTS), labels)
        return tagger

    @property
    def labels(self) -> list[str]:
        return sorted({label for each in self.classes for label in each.labels})

    @property
    def calibration(self) -> Calibration:
        return self.description.calibration

    def save(self, path: str | Path) -> None:
        """Write a model folder, in place of any earlier model there. Encoders that came from it stay in it."""
        if self.encoders.lie_in(Path(path)):
            self.export(Path(path))
        else:
            write_folder(Path(path), self.description, self._weights(), add=self._save_linker)

    def export(self, path: Path, card: str = _CARD) -> None:
        """Save with the encoders and a model card, as a folder that needs nothing else."""
        places = {name: encoder_place(index) for index, name in enumerate(self.encoders.parts)}

        def add(folder: Path) -> None:
            self._save_linker(folder)
            (folder / "encoders").mkdir()
            for name, part in self.encoders.parts.items():
                part.save(folder / places[name])

        changes = {"preset": self.preset.with_encoders(places.__getitem__), "bundled": True}
        write_folder(path, self.description.model_copy(update=changes), self._weights(), card, add)

    def _weights(self) -> dict[str, Tensor]:
        of_details = self.describer.network.state_dict(prefix=_DETAILS) if self.describer else {}
        of_choices = {key: torch.tensor(getattr(self.chooser, name)) for name, key in _CHOICES.items() if self.chooser}
        return {**self.network.state_dict(), **of_details, **of_choices}

    def _save_linker(self, folder: Path) -> None:
        if self.linking:
            self.linking.linker.save(folder / CONCEPTS)

    def set_chooser(self, chooser: Chooser | None) -> None:
        self.chooser = chooser
        self.description = self.description.model_copy(update={"choices": chooser.classes if chooser else None})

    def set_linking(self, linking: Linking | None) -> None:
        settings = linking and ConceptSettings(labels=None if linking.labels is None else sorted(linking.labels))
        self.linking, self.description = linking, self.description.model_copy(update={"concepts": settings})

    def set_describer(self, describer: Describer | None) -> None:
        self.describer = describer
        self.description = self.description.model_copy(update={"details": describer.classes if describer else None})

    def set_nesting(self, nesting: Nesting) -> None:
        self.nesting, self.description = nesting, self.description.model_copy(update={"nesting": nesting.rows()})

    def set_nesting_policy(self, policy: Policy) -> None:
        self.preset = self.preset.model_copy(update={"nesting": policy})
        self.description = self.description.model_copy(update={"preset": self.preset})

    def set_scorer(self, scorer: Scorer) -> None:
        self.description = self.description.model_copy(update={"scorer": scorer})

    def set_decided(self, decided: PhraseRules) -> None:
        self.decided, self.description = decided, self.description.model_copy(update={"decided": decided.rules})

    def set_threshold(self, threshold: float) -> None:
        self.description = self.description.model_copy(update={"threshold": threshold})

    def predict(self, texts: Iterable[str], *, progress: Progress = silent) -> list[list[Span]]:
        """The spans of each text, sorted by position."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts, not one text")
        return [self.spans(each) for each in self.read(list(texts), progress)]

    def annotate(self, texts: Iterable[str], *, progress: Progress = silent) -> list[Document]:
        """Each text with its spans, and with any relations, attributes, concepts and choices that it has learned."""
        if isinstance(texts, str):
            raise TypeError("annotate takes a list of texts, not one text")
        return [each for group, report in self.encoded(list(texts), progress) for each in self.documents(group, report)]

    def documents(self, texts: Sequence[EncodedText], between: Callable[[], None] = lambda: None) -> list[Document]:
        spans = [*map(self.spans, self.classify(texts, between))]
        details = self._details(texts, spans, between)
        for text, own, found in zip(texts, spans, details, strict=True):
            found += self.linking.links(text.text, own) if self.linking else ()
        return [*map(as_found, (text.text for text in texts), spans, details)]

    def details(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span]], progress: Progress = silent
    ) -> list[list[Detail]]:
        """The likely details of these spans, whoever found them. Only texts with anything to decide are encoded."""
        found: list[list[Detail]] = [[] for _ in texts]
        marked = [index for index, each in enumerate(spans) if self.chooser or (each and self.describer)]
        waiting = iter(marked)
        for group, report in self.encoded([texts[at] for at in marked], progress) if marked else ():
            indexes = list(islice(waiting, len(group)))
            for at, details in zip(indexes, self._details(group, [spans[i] for i in indexes], report), strict=True):
                found[at] = details
        return found

    def _details(
        self, texts: Sequence[EncodedText], spans: Sequence[Sequence[Span]], between: Callable[[], None]
    ) -> list[list[Detail]]:
        """A detail's score goes by the spans' scores as the network gives them."""
        found: list[list[Detail]] = [[] for _ in texts]
        if self.describer:
            found = self.describer.find(texts, spans, between, self.calibration.score)
        if self.chooser:
            found = [[*own, *choices] for own, choices in zip(found, self.chooser.find(texts), strict=True)]
        return found

    def read(self, texts: Sequence[str], progress: Progress = silent) -> Iterator[SpanProbabilities]:
        """Run the encoders and the network over the texts, a few at a time."""
        for group, report in self.encoded(texts, progress):
            yield from self.classify(group, report)

    def encoded(
        self, texts: Sequence[str], progress: Progress
    ) -> Iterator[tuple[list[EncodedText], Callable[[], None]]]:
        """As many texts as fit in memory, and a function that reports the progress."""
        done = 0

        def report(*_: object) -> None:  # also between the batches of one long text
            progress("predicting", done, len(texts))

        for group in batches(texts, len, self._affordable(_CHARACTERS_IN_MEMORY)):
            yield encode_texts(group, self.encoders, self.preset, self.cache, report, self.cuts), report
            done += len(group)
        report()

    def classify(
        self, texts: Sequence[EncodedText], between: Callable[[], None] = lambda: None
    ) -> list[SpanProbabilities]:
        """Join the windows' cells into one table for each text, so that a span may run through any number of them."""
        cells: list[Tensor] = []
        budget = batch_budget(self._affordable(_BATCH_TOKENS), device_of(self.network))
        for batch in batches((window for text in texts for window in text.windows), len, budget):
            between()
            cells += _THREAD.run(self._probabilities, batch, self.network)
        rows, empty = iter(cells), torch.zeros(0, *self._impossible.shape)
        tables = (torch.cat([empty, *islice(rows, len(text.windows))]) for text in texts)
        errors = self.chooser.expected_errors(texts) if self.chooser else [0.0] * len(texts)
        read = zip(texts, tables, errors, strict=True)
        return [SpanProbabilities(text.text, text.tokens, table, expected) for text, table, expected in read]

    def spans(self, probabilities: SpanProbabilities) -> list[Span]:
        return self.choose(probabilities.text, self.propose(probabilities))

    def propose(self, probabilities: SpanProbabilities) -> list[Span]:
        """The spans that are at all likely, even if they cross, with the network's own scores."""
        _, tokens, cells, _ = probabilities
        return to_spans(cells, self.classes, tokens, self.preset.threshold, lowest=self.calibration.lowest)

    def choose(self, text: str, proposed: Sequence[Span]) -> list[Span]:
        """Those to show, each scored by the chance that it is right."""
        decoder = Decoder(self._overlaps, self.description.threshold)
        chosen = decoder.choose(each.span for each in self._scored(text, proposed))
        return list(apply(Document(text, tuple(chosen)), self.decided).document.spans)

    def refit(self, documents: Sequence[Document], read: Sequence[SpanProbabilities]) -> None:
        """Fit the scorer to documents that the network has not learned."""
        rows = list[Row]()
        for document, probabilities in zip(documents, read, strict=True):
            gold, scored = trimmed_spans(document), self._scored(document.text, self.propose(probabilities))
            rows += [Row(features, span in gold) for span, features in scored if span.label not in document.unknown]
        self.set_scorer(fit(self.description.scorer, [(Rows(rows), 1)]))

    def _scored(self, text: str, proposed: Sequence[Span]) -> list[Candidate]:
        return self.description.scorer.score(of_the_model(text, proposed, self.calibration), self._overlaps)

    @property
    def _overlaps(self) -> Overlaps:
        return Overlaps.under(self.preset.nesting, self.nesting, self.description.crossing)

    def renamed(self, rename: Callable[[str], str | None]) -> "Tagger":
        """The same network under other labels. Labels given one name are merged, and those given None dropped."""
        new = [old._replace(labels=tuple(sorted({*filter(None, map(rename, old.labels))}))) for old in self.classes]
        tagger = copy.copy(self)
        tagger.classes, tagger.description = new, self.description.model_copy(update={"tags": new})
        tagger.set_nesting(Nesting.from_rows(self.description.nesting, rename))
        tagger.set_decided(self.decided.renamed(rename))
        tagger.set_describer(self.describer and self.describer.renamed(rename))
        tagger.set_linking(self.linking and self.linking.renamed(rename))
        return tagger

    def _affordable(self, amount: int) -> int:
        return amount * _FEW_CLASSES // max(len(self.classes), _FEW_CLASSES)

    @torch.no_grad()
    def _probabilities(self, windows: Sequence[Window]) -> list[Tensor]:
        return list(self.logits(windows)[0].softmax(-1).cpu().split([len(window.segment) for window in windows]))

    def logits(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor | None]:
        """The network's output for the tokens of the windows' segments, without their margins."""
        lengths, device = [len(window) for window in windows], device_of(self.network)
        vectors = send(torch.cat([window.vectors for window in windows]), device)
        with mixed_precision(device):
            spans, edges = self.network(vectors, [word for window in windows for word in window.words], lengths)
        rows = torch.arange(len(vectors)).split(lengths)
        own = send(torch.cat([part[window.own] for part, window in zip(rows, windows, strict=True)]), device)
        spans = spans.index_select(0, own).float().masked_fill(send(self._impossible, device), -torch.inf)
        return spans, None if edges is None else edges.index_select(0, own).float()
