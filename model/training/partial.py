"""Learning from texts that are only partly labelled, as by a glossary.

An unmarked word that resembles the marked ones may be an entity that the glossary lacks. So it is taught neither way.
Only the other unmarked words are taught as lying outside (the *reliable negatives* of positive-unlabelled learning).
"""

from collections import Counter
from dataclasses import replace

import torch

from .examples import IGNORED, Example


def with_doubts(examples: list[Example]) -> list[Example]:
    """Each partly labelled example gets the tokens that are in doubt."""
    partial = [each for each in examples if each.weight.is_partial]
    inside = [_marked(each) for each in partial]
    marked = torch.tensor([flag for flags in inside for flag in flags], dtype=torch.bool)
    if marked.all() or not marked.any():
        return examples
    resembles = _by_vector(partial, marked) | _by_shape(partial, marked)
    doubts = iter((resembles & ~marked).split([len(each.window) for each in partial]))
    return [replace(each, doubtful=next(doubts).numpy()) if each.weight.is_partial else each for each in examples]


def _marked(example: Example) -> list[bool]:
    inside = {at for start, stop, target in example.marks if target != IGNORED for at in range(start, stop)}
    return [at in inside for at in range(len(example.window))]


def _by_vector(examples: list[Example], marked: torch.Tensor) -> torch.Tensor:
    """Whether a token is nearer to the mean of the marked ones than to that of the others."""
    vectors = torch.cat([each.window.vectors for each in examples]).float()
    vectors = (vectors - vectors.mean(0)) / vectors.std(0).clamp(min=1e-3)
    inside, outside = vectors[marked].mean(0), vectors[~marked].mean(0)
    return (vectors - (inside + outside) / 2) @ (inside - outside) > 0


def _by_shape(examples: list[Example], marked: torch.Tensor) -> torch.Tensor:
    """Whether words of its shape, such as capitalised ones within a sentence, are marked twice as often as any word."""
    shapes = [
        (word.istitle() and at > 0 and words[at - 1] not in ".!?", word.isupper(), word.isdigit())
        for words in (each.window.words for each in examples)
        for at, word in enumerate(words)
    ]
    seen, inside = Counter(shapes), Counter(shape for shape, flag in zip(shapes, marked.tolist(), strict=True) if flag)
    return torch.tensor([inside[shape] / seen[shape] for shape in shapes]) > 2 * marked.float().mean()
