"""The network that finds the details of given spans: relations between pairs of them, and attributes of each."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..presets import Preset
from .dropout import Dropout
from .lstm import BiLSTM
from .packing import Packing
from .words import WordReader

_NEAR = 2, 6  # tokens on each side of a span, in which a cue to its attributes is looked for
_FAR = 16  # the most that is told apart, in tokens or in spans between two spans
_AROUND = 3  # tokens before and after a pair that are read with it


class Places(NamedTuple):
    """Where the spans of a batch are, in its packed tokens. Each is (spans,)."""

    first: Tensor
    stop: Tensor
    label: Tensor


def ranges(starts: Tensor, stops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """All the ranges' indexes end to end, which range each belongs to, and where each range begins among them."""
    sizes = (stops - starts).clamp(min=0)
    offsets, owner = sizes.cumsum(0) - sizes, torch.repeat_interleave(sizes)
    return torch.arange(len(owner), device=owner.device) + (starts - offsets)[owner], owner, offsets


def pooled(tokens: Tensor, starts: Tensor, stops: Tensor) -> Tensor:
    """The maximum over each range of tokens, or zeros for an empty one."""
    # (tokens, width) -> (ranges, width)
    indexes, _, offsets = ranges(starts, stops)
    return functional.embedding_bag(indexes, tokens, offsets, mode="max")


class RelationHead(nn.Module):
    """Scores a pair by its two spans and the words between them, as SpERT does (Eberts and Ulges, ECAI 2020).

    A narrow LSTM also reads from the first span to the second, with both marked. So it can tell that a word between
    them is about a third span.
    """

    def __init__(self, width: int, relations: int, dropout: float) -> None:
        super().__init__()
        narrow = 2 * (width // 4)
        self.ends = nn.Linear(3 * width, 4 * width)
        self.narrow, self.roles = nn.Linear(width, narrow), nn.Embedding(12, narrow)
        self.path = BiLSTM(narrow, narrow)
        self.context = nn.Linear(width + 3 * narrow, width)
        self.gaps, self.others = nn.Embedding(_FAR + 3, width), nn.Embedding(_FAR + 1, width)
        for each in (self.gaps, self.others):
            nn.init.zeros_(each.weight)
        self.dropout, self.classify = Dropout(dropout / 2), nn.Linear(width, 2 * relations)

    def forward(self, tokens: Tensor, spans: Tensor, places: Places, pairs: Tensor, packing: Packing) -> Tensor:
        # (pairs, 2), the earlier span first -> (pairs, relations, 2), from the earlier to the later and the reverse
        left, right = pairs.unbind(1)
        projected = self.ends(spans).unflatten(-1, (2, 2, -1))  # (spans, as left or right, to add or multiply, width)
        one, other = projected[:, 0].index_select(0, left), projected[:, 1].index_select(0, right)
        ends = one[:, 0] + other[:, 0] + one[:, 1] * other[:, 1]
        between = pooled(tokens, places.stop[left], places.first[right])
        context = self.context(torch.cat([between, *self._read_path(tokens, places, left, right, packing)], -1))
        gap = places.first[right] - places.stop[left]
        gap = torch.where(gap >= 0, gap.clamp(max=_FAR), _FAR + 1 + (places.stop[right] <= places.stop[left]))
        hidden = ends + context + self.gaps(gap) + self.others((right - left).clamp(max=_FAR))
        return self.classify(self.dropout(torch.relu(hidden))).unflatten(-1, (-1, 2))

    def _read_path(self, tokens: Tensor, places: Places, left: Tensor, right: Tensor, packing: Packing) -> list[Tensor]:
        first, last = places.first[left], torch.maximum(places.stop[left], places.stop[right]) - 1
        start, stop = (
            first - packing.before[first].clamp(max=_AROUND),
            last + 1 + packing.after[last].clamp(max=_AROUND),
        )
        at, pair, offsets = ranges(start, stop)
        role = sum(
            worth * ((at >= places.first[side][pair]).long() + (at >= places.stop[side][pair]))
            for worth, side in ((1, left), (3, right))
        )
        read = self.narrow(tokens).index_select(0, at) + self.roles(role)
        states = self.path(read, Packing.of((stop - start).tolist(), tokens.device))
        at_ends = (
            states.index_select(0, offsets + where - start) for where in (places.stop[left] - 1, places.first[right])
        )
        return [pooled(states, offsets, offsets + stop - start), *at_ends]


class AttributeHead(nn.Module):
    """Scores a span by its own tokens, and by those near it on each side."""

    def __init__(self, width: int, attributes: int, dropout: float) -> None:
        super().__init__()
        self.own, self.context = nn.Linear(3 * width, width), nn.Linear(2 * (len(_NEAR) + 1) * width, width)
        self.dropout, self.classify = Dropout(dropout), nn.Linear(width, attributes)

    def forward(self, tokens: Tensor, spans: Tensor, places: Places, packing: Packing) -> Tensor:
        # -> (spans, attributes)
        before, after, sides = packing.before[places.first], packing.after[places.stop - 1], []
        for reach in (*_NEAR, len(tokens)):
            sides.append(pooled(tokens, places.first - before.clamp(max=reach), places.first))
            sides.append(pooled(tokens, places.stop, places.stop + after.clamp(max=reach)))
        return self.classify(self.dropout(torch.relu(self.own(spans) + self.context(torch.cat(sides, -1)))))


class DetailNetwork(nn.Module):
    """Reads the frozen vectors with every span marked by its label. It shares no weight with the pyramid."""

    def __init__(self, preset: Preset, words: WordReader, labels: int, relations: int, attributes: int) -> None:
        super().__init__()
        width, self.words = preset.width, words
        self.marks = nn.Embedding(3 * labels, width)  # for the first token of a span, for its last, and for all
        nn.init.normal_(self.marks.weight, std=0.3)
        self.context, self.shortcut = BiLSTM(width, width), nn.Linear(width, width)
        self.dropout, self.token_dropout = Dropout(preset.dropout), Dropout(preset.token_dropout)
        self.relations = RelationHead(width, relations, preset.dropout) if relations else None
        self.attributes = AttributeHead(width, attributes, preset.dropout) if attributes else None

    def forward(
        self, vectors: Tensor, words: Sequence[str], lengths: list[int], places: Places, pairs: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits of relations, (pairs, relations, 2), and of attributes, (spans, attributes)."""
        packing = Packing.of(lengths, vectors.device)
        inside, span, _ = ranges(places.first, places.stop)
        marked = torch.cat([places.first, places.stop - 1, inside])
        marks = self.marks(torch.cat([3 * places.label, 3 * places.label + 1, 3 * places.label[span] + 2]))
        read = self.token_dropout(self.words(vectors, words, packing)).index_add(0, marked, marks)
        tokens = self.dropout(self.context(read, packing) + 0.3 * torch.tanh(self.shortcut(read)))
        ends = (tokens.index_select(0, at) for at in (places.first, places.stop - 1))
        spans = torch.cat([*ends, pooled(tokens, places.first, places.stop)], -1)
        relations, attributes = tokens.new_zeros(len(pairs), 0, 2), tokens.new_zeros(len(spans), 0)
        if self.relations is not None:
            none = tokens.new_zeros(0, self.relations.classify.out_features // 2, 2)
            relations = self.relations(tokens, spans, places, pairs, packing) if len(pairs) else none
        if self.attributes is not None:
            attributes = self.attributes(tokens, spans, places, packing)
        return relations, attributes

    @torch.no_grad()
    def inherit(self, older: "DetailNetwork") -> None:
        """Take over the weights of a network whose labels and kinds are the first of this one's."""
        ours = self.state_dict()
        for name, theirs in older.state_dict().items():
            ours[name][: len(theirs)] = theirs
