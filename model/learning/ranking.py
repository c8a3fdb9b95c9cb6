"""Which texts to label next."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..runtime.cells import Reading, past_the_end
from .documents import HELD_OUT_SHARE, count_words, is_held_out, lot

SAMPLE_WORDS = 150_000
"""The most text that is read for one ranking. A larger pool takes turns."""

_SLIGHT = 0.005
_NEAR_DUPLICATE = 0.7  # the share of their words that two texts have in common


class Doubts(NamedTuple):
    """All that ranking needs of a reading."""

    text: str
    words: dict[str, float]  # each of the text's words, and its share of the expected errors


def find_doubts(reading: Reading) -> Doubts:
    """Every cell counts, suggested or not, so spans that the model may have missed weigh too."""
    words = [reading.text[start:end].lower() for start, end in reading.tokens]
    doubt = (1 - reading.cells.amax(-1)).masked_fill(past_the_end(*reading.cells.shape[:2]), 0)
    shares = defaultdict(float, dict.fromkeys(words, 0.0))
    for (first, layer), amount in zip(
        (doubt > _SLIGHT).nonzero().tolist(), doubt[doubt > _SLIGHT].tolist(), strict=True
    ):
        for word in words[first : first + layer + 1]:
            shares[word] += amount / (layer + 1)
    return Doubts(reading.text, shares)


def rank(pool: Sequence[Doubts], count: int) -> list[int]:
    """The indexes of the first `count` texts to label.

    Held-out texts are never chosen for their doubt. They fill every tenth place in random order, so that versions are
    judged on a fair sample, and no well-chosen text is lost to training.
    """
    by_lot = sorted(range(len(pool)), key=lambda index: lot(pool[index].text))
    random = [index for index in by_lot if is_held_out(pool[index].text)]
    order = _most_useful(pool, by_lot[len(random) :], count)
    every = round(1 / HELD_OUT_SHARE)
    for turn, index in enumerate(_varied(pool, random, count // every + 1)):
        order.insert(every * turn + every - 1, index)
    return [*order, *(index for index in random if index not in order)][:count]


def _most_useful(pool: Sequence[Doubts], choices: list[int], count: int) -> list[int]:
    """Take the most doubt for each word to be read. A word counts more if common, and less each time it is taken."""
    texts_with = Counter(word for doubts in pool for word in doubts.words)
    taken: Counter[str] = Counter()

    def gain(index: int) -> float:
        text, words = pool[index]
        doubt = sum(share * math.log1p(texts_with[word]) / (1 + taken[word]) for word, share in words.items() if share)
        return doubt / max(count_words(text), 1)

    waiting = [(-gain(index), index) for index in choices]
    heapq.heapify(waiting)
    order: list[int] = []
    repeats = []
    while waiting and len(order) < count:
        _, index = heapq.heappop(waiting)
        if waiting and -gain(index) > waiting[0][0]:  # gains only fall, so the others' are still upper bounds
            heapq.heappush(waiting, (-gain(index), index))
        elif any(_alike(pool[index], pool[other]) for other in order):
            repeats.append(index)
        else:
            order.append(index)
            taken.update(word for word, share in pool[index].words.items() if share)
    return order + repeats


def _varied(pool: Sequence[Doubts], choices: list[int], count: int) -> list[int]:
    order: list[int] = []
    for index in choices:
        if len(order) < count and not any(_alike(pool[index], pool[other]) for other in order):
            order.append(index)
    return order


def _alike(one: Doubts, other: Doubts) -> bool:
    shared = len(one.words.keys() & other.words.keys())
    return shared >= _NEAR_DUPLICATE * max(len(one.words), len(other.words))
