"""`train` and `evaluate`, as a user's program calls them."""

import logging
import warnings
from collections.abc import Iterable
from pathlib import Path

from .encoders.choice import choose_preset
from .errors import PyramidError
from .linking.documents import Linking, resolved
from .linking.vocabulary import Concept, Vocabulary
from .presets import load_preset
from .runtime.tagger import Tagger
from .text import Document, Evaluation, Span, describe_left_out, scores
from .training.continuing import train_further
from .training.self_training import apart, self_train

log = logging.getLogger(__name__)


def train(
    documents: Iterable[Document],
    preset: str | Path | None = None,
    *,
    start_from: Tagger | None = None,
    dev: Iterable[Document] = (),
    unlabelled: Iterable[str] = (),
    vocabulary: Iterable[Concept] | None = None,
    seed: int = 0,
    device: str | None = None,
) -> Tagger:
    """Train a model, with a built-in preset or a TOML file; or continue a copy of `start_from`, which has its own.

    With neither, the preset is chosen by the language of the texts.
    With `dev`, the weights that score best on it are kept. Spans that cannot be learned are counted in a warning.
    It also learns from the `unlabelled` texts, by self-training. Documents that are `by_model` weigh as those do.
    Its spans get concepts if there is a `vocabulary`, or if the documents have links.
    """
    if start_from and preset:
        raise PyramidError("a model that is continued keeps its preset: give `preset` or `start_from`, not both")
    examples, held_out, texts = _checked(documents), _by_people(dev), list(unlabelled)
    if isinstance(unlabelled, str) or not all(isinstance(text, str) for text in texts):
        raise TypeError("`unlabelled` takes a list of texts")
    if start_from and texts:
        raise PyramidError("self-training starts from nothing: give `unlabelled` or `start_from`, not both")
    older = start_from.linking if start_from else None
    linking = Linking.trained(apart(examples, held_out)[0], _built(vocabulary), older)
    named = start_from.preset if start_from else load_preset(str(preset)) if preset else None
    chosen = choose_preset(named, [*(each.text for each in examples), *texts], device)
    if chosen.is_unfit:
        warnings.warn(chosen.note, stacklevel=2)
    elif chosen.note:
        log.info(chosen.note)
    if start_from:
        trained = train_further(start_from, examples, dev=held_out, seed=seed, device=device)
    else:
        trained = self_train(examples, texts, chosen.preset, dev=held_out, seed=seed, device=device)
    for warning in describe_left_out(trained.left_out):
        warnings.warn(warning, stacklevel=2)
    trained.tagger.set_linking(linking)
    return trained.tagger


def evaluate(tagger: Tagger, documents: Iterable[Document]) -> Evaluation:
    """Score a model by exact match. The result has `precision`, `recall` and `f1`, and so have its parts.

    Those are each of its `labels`, its `relations`, its `attributes`, its `concepts` and its `choices`.
    """
    if not (gold := _by_people(documents)):
        raise PyramidError("there are no documents to score the model on")
    gold = [resolved(each, tagger.linking.linker.vocabulary if tagger.linking else None) for each in gold]
    return scores.evaluate_documents(gold, tagger.annotate(document.text for document in gold))


def _built(concepts: Iterable[Concept] | None) -> Vocabulary | None:
    if isinstance(concepts, str | Path):
        raise TypeError(
            "`vocabulary` takes concepts, not a path: read the file with `pyramid_ner.formats.read_vocabulary`"
        )
    return None if concepts is None else Vocabulary.build(concepts)


def _by_people(documents: Iterable[Document]) -> list[Document]:
    """For scoring a model on."""
    listed = _checked(documents)
    if guessed := sum(each.by_model for each in listed):
        cause = f"a model labelled {guessed} of these {len(listed)} documents, so a score on them would mean nothing"
        raise PyramidError(f"{cause}: leave out those whose `by_model` is true")
    return listed


def _checked(documents: Iterable[Document]) -> list[Document]:
    if isinstance(documents, str | Path):
        raise TypeError("documents are needed, not a path: read the file with `pyramid_ner.formats.read`")
    listed = list(documents)
    for index, each in enumerate(listed):
        if not (isinstance(each, Document) and all(isinstance(span, Span) for span in each.spans)):
            raise TypeError(f"item {index} must be a Document(text, [Span(start, end, label), ...]), not {each!r:.80}")
    return listed
