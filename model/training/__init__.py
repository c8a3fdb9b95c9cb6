"""Training the pyramid on frozen encoders."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import torch

from .. import constants
from ..cache import Cache
from ..devices import choose_device, threads_for
from ..encoders import Encoders
from ..errors import PyramidError
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.cells import OUTSIDE, collect_classes, to_cells
from ..runtime.folder import Description
from ..runtime.tagger import Tagger
from ..runtime.windows import encode_texts
from ..scoring.calibration import Calibration
from ..scoring.nesting import Nesting, pairs_in
from ..scoring.scorer import prior
from ..text import (
    NO_CUTS,
    Document,
    Evaluation,
    Weight,
    crossing,
    describe_left_out,
    evaluate_documents,
    learn_cuts,
    trimmed_spans,
)
from .choices import fit_chooser
from .details import Continuing, add_describer
from .examples import IGNORED, Example, make_examples
from .partial import with_doubts
from .recipe import Plan, in_batches, plan_from_scratch, plan_warm_start
from .run import Run


class NothingToLearnError(PyramidError):
    """The documents hold no usable span, and no choice."""


class WarmStart(NamedTuple):
    """A model to continue, with its own preset. The first `new` documents are new to it, and the rest are replayed."""

    tagger: Tagger
    new: int


class Trained(NamedTuple):
    tagger: Tagger
    spans: int
    left_out: Counter[str]  # gold spans and relations that the model cannot represent, by reason
    on_dev: Evaluation | None


def train(
    documents: Sequence[Document],
    preset: Preset,
    *,
    start: WarmStart | None = None,
    weights: Sequence[Weight] = (),
    self_labelled: Sequence[Document] = (),
    dev: Sequence[Document] = (),
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    make_run: Callable[[Tagger, Plan], Run] = Run,
    progress: Progress = silent,
) -> Trained:
    """Train a model. With `dev`, the weights that scored best on it are kept, and the scorer is fitted to it.

    It also learns the spans of the `self_labelled` texts, but they count for nothing else.
    """
    preset = start.tagger.preset if start else preset
    weights = weights or [Weight()] * len(documents)
    annotated = [each for each, weight in zip(documents, weights, strict=True) if not weight.is_partial]
    cuts = learn_cuts(annotated, start.tagger.cuts if start else NO_CUTS)
    golds = [to_cells(document, cuts.tokenize(document.text), preset.depth) for document in documents]
    left_out = sum((gold.left_out for gold in golds), Counter[str]())
    has_spans = any(gold.kept for gold in golds)
    own = [at for at in range(len(documents)) if weights[at] == Weight()]  # no others have details
    if not (has_spans or any(documents[at].choices and documents[at].text.strip() for at in own)):
        reasons = "there are no labelled spans to learn from", *describe_left_out(left_out)
        raise NothingToLearnError("; ".join(reasons))

    known = [part.hash for part in start.tagger.encoders.parts.values()] if start else []
    encoders = Encoders(preset, choose_device(device), known)
    self_labelled = self_labelled if has_spans else ()
    all_texts = [each.text for each in (*documents, *self_labelled, *dev)]
    encoded = encode_texts(all_texts, encoders, preset, cache, progress, cuts)
    taught = [*golds, *(to_cells(each, cuts.tokenize(each.text), preset.depth) for each in self_labelled)]
    classes = collect_classes(taught, start.tagger.classes if start else [OUTSIDE])
    all_weights = [*weights, *[Weight(constants.GUESSED_WEIGHT)] * len(self_labelled)]
    by_document = [
        make_examples(gold, classes, text.windows, weight)
        for gold, text, weight in zip(taught, encoded, all_weights, strict=False)
    ]
    examples = with_doubts(list(chain.from_iterable(by_document)))

    torch.manual_seed(seed)
    crosses = preset.crossing == "always" or bool(start and start.tagger.description.crossing)
    crosses = crosses or any(crossing(trimmed_spans(document)) for document in documents)
    nesting = Nesting(pair for document in annotated for pair in pairs_in(trimmed_spans(document)))
    tokens = round(sum(len(text.tokens) * weight.whole for text, weight in zip(encoded, weights, strict=False)))
    if start:
        nesting, tokens = nesting.joined(start.tagger.nesting), max(tokens, start.tagger.calibration.tokens)
    description = Description(
        preset=preset,
        tags=classes,
        crossing=crosses,
        encoder_hashes=[part.hash for part in encoders.parts.values()],
        cuts=cuts or None,
        nesting=nesting.rows(),
        calibration=Calibration.expected(tokens),
        scorer=prior(),
        threshold=0 if preset.threshold == "argmax" else preset.threshold,
    )
    tagger = Tagger(description, encoders, cache)
    rng = random.Random(seed)
    _initialise(tagger, examples)
    if start:
        tagger.network.inherit(start.tagger.network)
    if start and start.tagger.labels and start.tagger.cuts.syllables == cuts.syllables:  # else all is new to it
        plan = plan_warm_start(examples, sum(map(len, by_document[: start.new])), preset, rng)
    else:
        plan = plan_from_scratch(examples, preset, rng)

    def on_dev() -> Evaluation:
        return evaluate_documents(dev, tagger.documents(encoded[len(taught) :]))

    run = make_run(tagger, plan)
    with threads_for(sum(len(example.window) for example in in_batches(examples, preset)[0])):
        if has_spans:
            run.finish((lambda: on_dev().overall.f1) if dev else None, progress)
        texts = [(documents[at], encoded[at]) for at in own]
        continuing = Continuing(start.tagger.describer, start.new) if start else None
        too_far = add_describer(tagger, texts, plan.steps, seed, continuing, progress)
        tagger.set_chooser(fit_chooser(texts, start.tagger.chooser if start else None, progress))
    if dev:
        tagger.refit(dev, tagger.classify(encoded[len(taught) :]))
    return Trained(tagger, sum(gold.kept for gold in golds), left_out + too_far, on_dev() if dev else None)


@torch.no_grad()
def _initialise(tagger: Tagger, examples: list[Example]) -> None:
    """Standardise the input, and start each class at its frequency: nearly all cells are outside any entity."""
    network, encoders = tagger.network, tagger.encoders
    if tagger.preset.standardise and encoders.model_width:
        windows = [example.window for example in examples[:: len(examples) // 1000 + 1]]
        sample = torch.cat([window.vectors[:, encoders.word_width :] for window in windows]).float()
        deviation = sample.std(0, correction=0)
        network.words.mean.copy_(sample.mean(0))
        network.words.deviation.copy_(deviation.clamp(min=max(0.1 * float(deviation.median()), 1e-3)))
    if tagger.preset.initial_weights == "glorot":  # whose biases start at zero
        return
    targets = torch.cat([example.targets(tagger.preset.depth).flatten() for example in examples])
    counts = torch.bincount(targets[targets != IGNORED], minlength=len(tagger.classes)) + 1
    network.classify.bias.copy_((counts / counts.sum()).log())
