"""Which texts to label next: uncertainty sampling, kept varied by lazy greedy selection."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .. import constants
from ..runtime.cells import SpanProbabilities, past_the_end
from .documents import count_words, is_held_out, text_hash


class Uncertainty(NamedTuple):
    """How many errors the model expects to make in a text, and at which words."""

    text: str
    words: dict[str, float]  # each of the text's words, and its share of the expected errors


def measure_uncertainty(probabilities: SpanProbabilities) -> Uncertainty:
    """Least confidence, summed over every possible span, so that those the model may have missed count too.

    That of the choices for the whole text is shared among all its words.
    """
    words = [probabilities.text[start:end].lower() for start, end in probabilities.tokens]
    errors = (1 - probabilities.cells.amax(-1)).masked_fill(past_the_end(*probabilities.cells.shape[:2]), 0)
    shares, unsure = defaultdict(float, dict.fromkeys(words, 0.0)), errors > constants.SLIGHT_UNCERTAINTY
    for (first, layer), amount in zip(unsure.nonzero().tolist(), errors[unsure].tolist(), strict=True):
        for word in words[first : first + layer + 1]:
            shares[word] += amount / (layer + 1)
    for word in words if probabilities.choice_errors else ():
        shares[word] += probabilities.choice_errors / len(words)
    return Uncertainty(probabilities.text, shares)


def joined(parts: Sequence[Uncertainty]) -> Uncertainty:
    """That of a task with several texts. A word that is in more than one of them has the sum of its shares."""
    shares = defaultdict[str, float](float)
    for part in parts:
        for word, share in part.words.items():
            shares[word] += share
    return Uncertainty(" ".join(part.text for part in parts), shares)


def rank(pool: Sequence[Uncertainty], count: int) -> list[int]:
    """The indexes of the first `count` texts to label.

    Held-out texts are never chosen for their uncertainty. They fill every tenth place in random order, so that
    versions are judged on a fair sample, and no well-chosen text is lost to training.
    """
    shuffled = sorted(range(len(pool)), key=lambda index: text_hash(pool[index].text))
    random = [index for index in shuffled if is_held_out(pool[index].text)]
    order = _most_useful(pool, shuffled[len(random) :], count)
    every = round(1 / constants.HELD_OUT_SHARE)
    for turn, index in enumerate(_varied(pool, random, count // every + 1)):
        order.insert(every * turn + every - 1, index)
    return [*order, *(index for index in random if index not in order)][:count]


def _most_useful(pool: Sequence[Uncertainty], choices: list[int], count: int) -> list[int]:
    """Take the most uncertainty per word to be read. A word counts more if common, and less each time it is taken."""
    texts_with = Counter(word for each in pool for word in each.words)
    taken: Counter[str] = Counter()

    def gain(index: int) -> float:
        text, words = pool[index]
        worth = sum(share * math.log1p(texts_with[word]) / (1 + taken[word]) for word, share in words.items() if share)
        return worth / max(count_words(text), 1)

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


def _varied(pool: Sequence[Uncertainty], choices: list[int], count: int) -> list[int]:
    order: list[int] = []
    for index in choices:
        if len(order) < count and not any(_alike(pool[index], pool[other]) for other in order):
            order.append(index)
    return order


def _alike(one: Uncertainty, other: Uncertainty) -> bool:
    shared = len(one.words.keys() & other.words.keys())
    return shared >= constants.NEAR_DUPLICATE * max(len(one.words), len(other.words))
