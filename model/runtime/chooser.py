"""The part of a model that makes choices for a whole text. A model that has learned none has no such part."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import BaseModel

from .. import constants
from ..text import Choice, well_formed
from ..text.spans import choice_kind
from .windows import EncodedText

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NO_VALUE = ""  # the class of a text for which nothing was chosen under a name
WORD_FEATURES = 8192  # into which words are hashed
_STEM_LETTERS = 5
_CONSTANT = 0.25  # the bias's feature; with 1, a value that is common by chance in a few texts wins too often


class ChoiceClasses(BaseModel, frozen=True):
    """What the choices of the training data were like."""

    values: list[tuple[str, str]] = []  # each a name and a value
    several: list[str] = []  # the names under which a text may have several values

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(choice_kind(name, value) for name, value in self.values if value != NO_VALUE)

    @property
    def columns(self) -> dict[str, list[int]]:
        """By name, the indexes of its values."""
        found = defaultdict(list)
        for column, (name, _) in enumerate(self.values):
            found[name].append(column)
        return found


class Features(NamedTuple):
    """Of some texts. In both parts, each text's row has the length 1."""

    meaning: np.ndarray  # (texts, the encoders' width): the mean of its tokens' vectors, standardised
    words: "csr_array"  # (texts, `WORD_FEATURES`): the beginnings of its words

    def times(self, weights: np.ndarray) -> np.ndarray:
        # (both parts and a bias, classes) -> (texts, classes)
        width = self.meaning.shape[1]
        return np.asarray(self.meaning @ weights[:width] + self.words @ weights[width:-1] + _CONSTANT * weights[-1])

    def slope(self, errors: np.ndarray) -> np.ndarray:
        # (texts, classes) -> (both parts and a bias, classes)
        return np.vstack([self.meaning.T @ errors, self.words.T @ errors, _CONSTANT * errors.sum(0)])


def mean_vectors(texts: Sequence[EncodedText], width: int) -> np.ndarray:
    means = np.zeros((len(texts), width), np.float32)
    for row, text in zip(means, texts, strict=True):
        for window in text.windows:
            row += window.vectors[window.own].float().sum(0).numpy() / len(text.tokens)
    return means


@dataclass(frozen=True)
class Chooser:
    """A logistic regression on the frozen encodings and the words of a text."""

    classes: ChoiceClasses
    centre: np.ndarray  # of the training texts' mean vectors
    spread: np.ndarray  # their standard deviation
    weights: np.ndarray

    def features(self, texts: Sequence[EncodedText]) -> Features:
        from scipy.sparse import csr_array  # which is slow to import

        meaning = (mean_vectors(texts, len(self.centre)) - self.centre) / self.spread
        meaning /= np.linalg.norm(meaning, axis=1, keepdims=True).clip(1e-9)
        stems = [sorted({*_stems(text)}) for text in texts]
        values = np.array([len(each) ** -0.5 for each in stems for _ in each], np.float32)
        columns, starts = [stem for each in stems for stem in each], np.cumsum([0, *map(len, stems)])
        return Features(meaning, csr_array((values, columns, starts), (len(texts), WORD_FEATURES)))

    def log_chances(self, logits: np.ndarray) -> np.ndarray:
        """The values of a name exclude one another, unless a text may have several."""
        found = np.empty_like(logits)
        for name, columns in self._columns.items():
            own = logits[:, columns]
            whole = np.logaddexp(0, own) if name in self.classes.several else np.logaddexp.reduce(own, 1, keepdims=True)
            found[:, columns] = own - whole
        return found

    def find(self, texts: Sequence[EncodedText]) -> list[list[Choice]]:
        """For each text, the likeliest value of each name; or all likely ones, where it may have several."""
        return [
            [*self._likely(row)] if text.tokens else [] for text, row in zip(texts, self._chances(texts), strict=True)
        ]

    def expected_errors(self, texts: Sequence[EncodedText]) -> list[float]:
        chances, errors = self._chances(texts), np.zeros(len(texts))
        for name, columns in self._columns.items():
            own = chances[:, columns]
            errors += np.minimum(own, 1 - own).sum(1) if name in self.classes.several else 1 - own.max(1)
        return [*map(float, errors)]

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        return self.classes.columns

    def _chances(self, texts: Sequence[EncodedText]) -> np.ndarray:
        return np.asarray(np.exp(self.log_chances(self.features(texts).times(self.weights))))

    def _likely(self, chances: np.ndarray) -> Iterator[Choice]:
        for name, columns in self._columns.items():
            if name in self.classes.several:
                likely = [column for column in columns if chances[column] >= constants.ATTRIBUTE_THRESHOLD]
            else:
                likely = [max(columns, key=chances.__getitem__)]
            found = (Choice(*self.classes.values[column], float(chances[column])) for column in likely)
            yield from (each for each in found if each.value != NO_VALUE)


def _stems(text: EncodedText) -> Iterator[int]:
    words = (well_formed(text.text[start:end]).lower() for start, end in text.tokens)
    return (zlib.crc32(word[:_STEM_LETTERS].encode()) % WORD_FEATURES for word in words if word[0].isalnum())
