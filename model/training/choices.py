"""Fitting the chooser: after the pyramid, and on the same encodings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import constants
from ..progress import Progress, silent
from ..runtime.chooser import NO_VALUE, WORD_FEATURES, ChoiceClasses, Chooser, mean_vectors
from ..runtime.windows import EncodedText
from ..text import Document
from ..text.spans import choice_kind

_MOST_STEPS = 200
_RULED_OUT = -1e4  # a logit


def fit_chooser(
    texts: Sequence[tuple[Document, EncodedText]], older: Chooser | None = None, progress: Progress = silent
) -> Chooser | None:
    """The likeliest weights under a Gaussian prior. Its mean is the `older` weights, so that those are continued."""
    documents = [document for document, text in texts if text.tokens]
    encoded = [text for _, text in texts if text.tokens]
    if not documents or not (older or any(each.choices for each in documents)):
        return older
    from scipy import optimize  # which is slow to import

    start = _extended(older or _untrained(encoded), documents)
    features, (given, asked) = start.features(encoded), _targets(start.classes, documents)
    is_exclusive = np.array([name not in start.classes.several for name, _ in start.classes.values])
    # Logit adjustment (Menon et al., ICLR 2021): values are taken to be more even in number than a few texts show.
    counts, deviation = given.sum(0), constants.CHOICE_DEVIATION
    before = features.times(start.weights) + is_exclusive * np.log((counts + 0.5) / (counts + constants.CHOICE_TEXTS))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        progress("training choices", 0, 1)
        logits = before + features.times(deviation * point.reshape(start.weights.shape).astype(np.float32))
        log_chances = start.log_chances(np.where(asked, logits, _RULED_OUT).astype(float))
        of_texts = -log_chances[given].sum() + (logits - log_chances)[asked & ~given & ~is_exclusive].sum()
        slope = features.slope((np.exp(log_chances) * asked - given).astype(np.float32))
        return of_texts + point @ point / 2, deviation * slope.ravel() + point

    options = {"maxiter": _MOST_STEPS, "maxcor": 5, "ftol": 1e-5}
    best = optimize.minimize(loss, np.zeros(start.weights.size), method="L-BFGS-B", jac=True, options=options)
    progress("training choices", 1, 1)
    return replace(start, weights=(start.weights + deviation * best.x.reshape(start.weights.shape)).astype(np.float32))


def _untrained(texts: Sequence[EncodedText]) -> Chooser:
    means = mean_vectors(texts, width := texts[0].windows[0].vectors.shape[1])
    weights = np.zeros((width + WORD_FEATURES + 1, 0), np.float32)
    return Chooser(ChoiceClasses(), means.mean(0), means.std(0) + 1e-3, weights)


def _extended(chooser: Chooser, documents: Sequence[Document]) -> Chooser:
    """With the documents' classes after its own."""
    old = chooser.classes
    counts = Counter((at, each.name) for at, document in enumerate(documents) for each in document.choices)
    several = {*old.several, *(name for (_, name), count in counts.items() if count > 1)}
    values = {*old.values, *((each.name, each.value) for document in documents for each in document.choices)}
    for name in {name for name, _ in values} - several:
        kinds = {choice_kind(*each) for each in values if each[0] == name and each[1] != NO_VALUE}
        if any(not (counts[at, name] or kinds <= each.unasked) for at, each in enumerate(documents)):
            values.add((name, NO_VALUE))
    classes = ChoiceClasses(values=[*old.values, *sorted(values.difference(old.values))], several=sorted(several))
    weights = np.pad(chooser.weights, [(0, 0), (0, len(classes.values) - len(old.values))])
    return replace(chooser, classes=classes, weights=weights)


def _targets(classes: ChoiceClasses, documents: Sequence[Document]) -> tuple[np.ndarray, np.ndarray]:
    """For each text and class: whether it has that, and whether it could have had it."""
    column = {value: index for index, value in enumerate(classes.values)}
    of_kind = {choice_kind(*value): index for value, index in column.items()}
    given, asked = (np.full((len(documents), len(column)), fill) for fill in (False, True))
    for row, document in enumerate(documents):
        given[row, [column[each.name, each.value] for each in document.choices]] = True
        asked[row, [of_kind[kind] for kind in document.unasked if kind in of_kind]] = False
    for name, columns in classes.columns.items():
        if name not in classes.several:
            if (name, NO_VALUE) in column:
                given[:, column[name, NO_VALUE]] = ~given[:, columns].any(1)
            asked[:, columns] &= given[:, columns].any(1, keepdims=True)
    return given, asked | given
