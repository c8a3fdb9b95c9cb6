"""The part of a model that gives spans their details. A model that has learned none has no such part."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from pydantic import BaseModel
from torch import Tensor

from .. import constants
from ..batches import batches
from ..devices import InferenceThread, batch_budget, device_of, place, send
from ..network.details import DetailNetwork, Places
from ..network.words import WordReader
from ..presets import Preset
from ..text import Attribute, Detail, Document, Relation, Span
from ..text.spans import attribute_kind, relation_kind
from .stretches import Stretch, stretches
from .windows import EncodedText

_BATCH_TOKENS = 1024
_THREAD = InferenceThread()


class DetailClasses(BaseModel, frozen=True):
    """What the details of the training data were like. A span's label is given by its index in `labels`."""

    labels: list[str | None] = []  # None for one that has been dropped
    relations: list[str] = []
    attributes: list[tuple[str, str]] = []  # each a name and a value
    related: list[tuple[int, int]] = []  # the labels of a head and a tail; no other pair is tried
    described: list[tuple[int, str]] = []  # a label, and the name of an attribute that such spans take
    several: list[str] = []  # the attributes of which a span may have several values

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset([*map(relation_kind, self.relations), *(attribute_kind(*each) for each in self.attributes)])


def as_found(text: str, spans: Iterable[Span], details: Iterable[Detail]) -> Document:
    """What a model alone gives. Its concepts and choices are only those that it would give."""
    lowest: dict[type, float] = {Relation: constants.RELATION_THRESHOLD, Attribute: constants.ATTRIBUTE_THRESHOLD}
    return Document(text, tuple(spans)).with_details(
        each for each in details if each.score >= lowest.get(type(each), 0)
    )


class Describer:
    def __init__(self, classes: DetailClasses, preset: Preset, words: WordReader, device: torch.device) -> None:
        """It begins with a copy of the pyramid's reader of `words`."""
        sizes = len(classes.labels), len(classes.relations), len(classes.attributes)
        self.network = DetailNetwork(preset, copy.deepcopy(words), *sizes).eval()
        place(self.network, device)
        self._adopt(classes)

    def _adopt(self, classes: DetailClasses) -> None:
        self.classes, labels = classes, classes.labels
        self._rows = {label: row for row, label in reversed([*enumerate(labels)])}
        self._related = {(labels[head], labels[tail]) for head, tail in classes.related}
        self._described = {(labels[label], name) for label, name in classes.described}

    def renamed(self, rename: Callable[[str], str | None]) -> "Describer":
        """The same network for spans with other labels."""
        other = copy.copy(self)
        other._adopt(self.classes.model_copy(update={"labels": [old and rename(old) for old in self.classes.labels]}))
        return other

    def stretches(self, text: EncodedText, spans: Iterable[Span]) -> Iterator[Stretch]:
        """Those that have anything to decide."""

        def may_relate(one: Span, other: Span) -> bool:
            return self.may_relate(one, other) or self.may_relate(other, one)

        known = (span for span in spans if span.label in self._rows)
        return (each for each in stretches(text, known, may_relate) if each.pairs or self.classes.attributes)

    def may_relate(self, head: Span, tail: Span) -> bool:
        return (head.label, tail.label) in self._related

    def may_have(self, span: Span, name: str) -> bool:
        return (span.label, name) in self._described

    def find(
        self,
        texts: Sequence[EncodedText],
        spans: Sequence[Iterable[Span]],
        between: Callable[[], None],
        rescale: Callable[[float], float] = float,
    ) -> list[list[Detail]]:
        """The likely details of each text's spans. Each is scored by its own chance times its spans' rescaled ones."""
        found: list[list[Detail]] = [[] for _ in texts]
        parts = ((index, each) for index, text in enumerate(texts) for each in self.stretches(text, spans[index]))
        for batch in batches(parts, lambda part: len(part[1]), batch_budget(_BATCH_TOKENS, device_of(self.network))):
            between()
            tables = _THREAD.run(self._probabilities, [stretch for _, stretch in batch], self.network)
            for (index, stretch), (of_pairs, of_spans) in zip(batch, tables, strict=True):
                details: list[Detail] = [*self._relations(stretch, of_pairs), *self._attributes(stretch, of_spans)]
                for each in details:
                    score = each.score * math.prod(rescale(span.score) for span in each.spans)
                    found[index] += [replace(each, score=score)] if score >= constants.LOWEST_DETAIL else []
        return found

    def logits(self, batch: Sequence[Stretch]) -> tuple[Tensor, Tensor]:
        places, pairs, tokens = list[tuple[int, int, int]](), list[tuple[int, int]](), 0
        for each in batch:
            pairs += [(left + len(places), right + len(places)) for left, right in each.pairs]
            places += [(first + tokens, stop + tokens, self._rows[span.label]) for span, first, stop in each.spans]
            tokens += len(each)
        tensors = torch.cat([each.vectors for each in batch]), torch.tensor(places), torch.tensor(pairs).view(-1, 2)
        vectors, placed, paired = (send(each, device_of(self.network)) for each in tensors)
        words = [word for each in batch for word in each.words]
        return self.network(vectors, words, [*map(len, batch)], Places(*placed.unbind(1)), paired)

    @torch.no_grad()
    def _probabilities(self, batch: Sequence[Stretch]) -> list[tuple[Tensor, Tensor]]:
        of_pairs, of_spans = (logits.sigmoid().cpu() for logits in self.logits(batch))
        pairs, spans = [len(each.pairs) for each in batch], [len(each.spans) for each in batch]
        return list(zip(of_pairs.split(pairs), of_spans.split(spans), strict=True))

    def _relations(self, stretch: Stretch, probabilities: Tensor) -> Iterator[Relation]:
        likely = probabilities >= constants.LOWEST_DETAIL
        for (pair, label, backward), chance in zip(
            likely.nonzero().tolist(), probabilities[likely].tolist(), strict=True
        ):
            head, tail = (stretch.spans[index].span for index in stretch.pairs[pair][:: -1 if backward else 1])
            if self.may_relate(head, tail):
                yield Relation(head, tail, self.classes.relations[label], chance)

    def _attributes(self, stretch: Stretch, probabilities: Tensor) -> Iterator[Attribute]:
        for (span, _, _), row in zip(stretch.spans[: stretch.own], probabilities.tolist(), strict=False):
            by_name = defaultdict(list)
            for (name, value), chance in zip(self.classes.attributes, row, strict=True):
                if self.may_have(span, name):
                    by_name[name].append(Attribute(span, name, value, chance))
            for name, values in by_name.items():
                yield from values if name in self.classes.several else [max(values, key=lambda each: each.score)]
