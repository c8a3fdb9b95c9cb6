"""Our default encoder, fine-tuned for token classification: the method of Label Studio's Hugging Face example.

It is taught the outermost spans, with a BIO tag on the first word piece of each of our tokens. Half its
steps cost a point on GENIA's dev file, and a longer schedule has not been measured.
"""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

from pyramid_ner.model.devices import choose_device
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text.spans import Document, Span
from pyramid_ner.model.text.tokens import Token, tokenize

_BATCH = 8
_PREDICTION_BATCH = 32
_EPOCHS = 5
_FEWEST_STEPS = 800
_LEARNING_RATE = 1e-4
_IGNORED = -100


def to_tags(document: Document) -> list[str]:
    tokens = tokenize(document.text)
    tags = ["O"] * len(tokens)
    for span in sorted(document.spans, key=lambda span: (span.start - span.end, span)):
        covered = [index for index, token in enumerate(tokens) if token.start < span.end and token.end > span.start]
        if all(tags[index] == "O" for index in covered):
            for index in covered:
                tags[index] = f"{'B' if index == covered[0] else 'I'}-{span.label}"
    return tags


def to_spans(tags: Sequence[str], tokens: Sequence[Token]) -> list[Span]:
    spans: list[Span] = []
    for before, tag, token in zip(["O", *tags], tags, tokens, strict=False):
        if tag.startswith("I-") and tag[2:] == before[2:]:
            spans[-1] = Span(spans[-1].start, token.end, tag[2:])
        elif tag != "O":
            spans.append(Span(token.start, token.end, tag[2:]))
    return spans


def train(
    documents: Sequence[Document], seed: int, device: str = "cpu", steps: int | None = None
) -> Callable[[Sequence[str]], list[list[Span]]]:
    torch.manual_seed(seed)
    name = load_preset("default").encoders[0]
    names = sorted({tag for document in documents for tag in to_tags(document)})
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    model = AutoModelForTokenClassification.from_pretrained(name, num_labels=len(names), dtype=torch.float32)
    model.to(choose_device(device))

    def encode(texts: Sequence[str]) -> tuple[Any, torch.Tensor]:
        """The model's input, and a mask of the first piece of each token."""
        words = [[text[start:end] for start, end in tokenize(text)] for text in texts]
        pieces = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        rows = [pieces.word_ids(row) for row in range(len(texts))]
        firsts = [[word not in (None, before) for before, word in zip([None, *row], row, strict=False)] for row in rows]
        return pieces.to(model.device), torch.tensor(firsts)

    # Sorted by length, so that little time goes to padding.
    ordered = sorted(documents, key=lambda document: len(document.text))
    batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
    epochs = math.ceil((steps or max(_FEWEST_STEPS, _EPOCHS * len(batches))) / len(batches))
    optimiser = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, weight_decay=0.01, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, epochs * len(batches) // 10, epochs * len(batches))
    rng = random.Random(seed)
    model.train()
    for batch in (batch for _ in range(epochs) for batch in rng.sample(batches, len(batches))):
        pieces, firsts = encode([document.text for document in batch])
        labels = torch.full(firsts.shape, _IGNORED)
        labels[firsts] = torch.tensor([names.index(tag) for document in batch for tag in to_tags(document)])
        optimiser.zero_grad()
        model(**pieces, labels=labels.to(model.device)).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    model.eval()

    @torch.no_grad()
    def predict(texts: Sequence[str]) -> list[list[Span]]:
        found = {}
        by_length = sorted(set(texts), key=len)
        for start in range(0, len(by_length), _PREDICTION_BATCH):
            batch = by_length[start : start + _PREDICTION_BATCH]
            pieces, firsts = encode(batch)
            for text, classes, first in zip(batch, model(**pieces).logits.argmax(-1).cpu(), firsts, strict=True):
                found[text] = to_spans([names[index] for index in classes[first].tolist()], tokenize(text))
        return [found[text] for text in texts]

    return predict
