"""spaCy's `spancat` with its default network and optimiser, suggesting 1- to 8-grams.

It is given our tokens, so that it can represent the same spans as we can. Its schedule is the shortest that comes
within half a point of the best one on GENIA's dev file.
"""

import math
import random
from collections.abc import Callable, Sequence

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from pyramid_ner.model.text.spans import Document, Span
from pyramid_ner.model.text.tokens import tokenize

_BATCH = 8
_EPOCHS = 10
_FEWEST_STEPS = 500
_DROPOUT = 0.1
_CONFIG = {"threshold": 0.4, "suggester": {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1, "max_size": 8}}


def train(documents: Sequence[Document], seed: int, device: str = "cpu") -> Callable[[Sequence[str]], list[list[Span]]]:
    """It runs on the CPU, whatever the device."""
    spacy.util.fix_random_seed(seed)
    nlp = spacy.blank("en")
    nlp.add_pipe("spancat", config=_CONFIG)

    def to_doc(text: str) -> Doc:
        return Doc(nlp.vocab, words=[text[start:end] for start, end in tokenize(text)])

    examples = []
    for document in documents:
        gold, tokens = to_doc(document.text), tokenize(document.text)
        first, last = ({token[edge]: index for index, token in enumerate(tokens)} for edge in (0, 1))
        gold.spans["sc"] = [
            spacy.tokens.Span(gold, first[span.start], last[span.end] + 1, span.label)
            for span in document.spans
            if span.start in first and span.end in last
        ]
        examples.append(Example(to_doc(document.text), gold))
    optimiser, rng = nlp.initialize(lambda: examples), random.Random(seed)
    for _ in range(max(_EPOCHS, math.ceil(_FEWEST_STEPS / math.ceil(len(examples) / _BATCH)))):
        for batch in spacy.util.minibatch(rng.sample(examples, len(examples)), _BATCH):
            nlp.update(batch, drop=_DROPOUT, sgd=optimiser)

    def predict(texts: Sequence[str]) -> list[list[Span]]:
        return [
            [Span(tokens[span.start].start, tokens[span.end - 1].end, span.label_) for span in doc.spans["sc"]]
            for tokens, doc in zip(map(tokenize, texts), nlp.pipe(map(to_doc, texts), batch_size=64), strict=True)
        ]

    return predict
