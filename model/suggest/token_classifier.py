"""A Hugging Face token-classification model as a source of spans."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForTokenClassification

from ..devices import InferenceThread, choose_device, device_of, place
from ..encoders import pretrained
from ..errors import PyramidError, loading
from ..progress import Progress, silent
from ..text import Span, tokenize, trim

_WINDOW_PIECES = 128  # for a text that does not fit whole: models trained on sentences do worse on longer windows
_OUTSIDE = "O"
_PREFIX = re.compile(r"^[BIESLU]-")  # of BIO, BIOES and BILOU


class _Piece(NamedTuple):
    start: int
    end: int
    word: int | None  # None for a special piece, such as [CLS]
    tag: str
    score: float


class TokenClassifier:
    """A word takes the tag of its first piece, as in `transformers.pipeline("ner", aggregation_strategy="first")`.

    That pipeline cannot be stopped between windows, and unless the tokenizer is BERT's it joins punctuation to words.
    """

    name = "classifier"

    def __init__(self, model: str, device: str | None = None) -> None:
        where, self._inference = choose_device(device), InferenceThread()
        with loading(f"the model {model}"):
            self._tokenizer, self._model = pretrained.load(model, _read)
        place(self._model.eval(), where)
        self._tags: dict[int, str] = self._model.config.id2label
        self.labels = sorted({_PREFIX.sub("", tag) for tag in self._tags.values()} - {_OUTSIDE})
        self._limit = pretrained.most_pieces(self._tokenizer, self._model.config)
        self._window = min(self._limit, _WINDOW_PIECES)
        self._margin = self._window // 8  # pieces at a window's inner edges, which are only context
        self._knows_words = bool(getattr(self._tokenizer.backend_tokenizer.model, "continuing_subword_prefix", None))

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        found = []
        for done, text in enumerate(texts):
            pieces: list[_Piece] = []
            windows = self._inference.run(self._windows, [text])
            for index, window in enumerate(windows):
                progress(self.name, done, len(texts))
                [tagged] = self._inference.run(self._tag, [window], self._model)
                pieces += tagged[self._margin if index else 0 : -self._margin if index + 1 < len(windows) else None]
            found.append(_spans(self._words(text, pieces)))
        return found

    def _windows(self, texts: Sequence[str]) -> list[Any]:
        overflow = {"truncation": True, "stride": 2 * self._margin, "return_overflowing_tokens": True}
        windows = self._tokenizer(texts, max_length=self._limit, **overflow).encodings
        if len(windows) > 1:
            windows = self._tokenizer(texts, max_length=self._window, **overflow).encodings
        return [window for window in windows if window.ids]

    @torch.no_grad()
    def _tag(self, windows: Sequence[Any]) -> list[list[_Piece]]:
        [window] = windows
        ids = torch.tensor([window.ids], device=device_of(self._model))
        logits = self._model(input_ids=ids).logits[0]  # (pieces, tags)
        scores, tags = (each.tolist() for each in logits.softmax(-1).max(-1))
        columns = zip(window.offsets, window.word_ids, tags, scores, strict=True)
        pieces = (_Piece(start, end, word, self._tags[tag], score) for (start, end), word, tag, score in columns)
        return [[piece for piece in pieces if piece.word is not None]]

    def _words(self, text: str, pieces: list[_Piece]) -> list[_Piece]:
        starts = {token.start for token in tokenize(text)}
        words: list[_Piece] = []
        for piece in pieces:
            start, end = trim(text, piece.start, piece.end)
            if start == end:
                continue
            if words and (
                piece.word == words[-1].word if self._knows_words else start < words[-1].end or start not in starts
            ):
                words[-1] = words[-1]._replace(end=end)
            else:
                words.append(piece._replace(start=start, end=end))
        return words


def _spans(words: list[_Piece]) -> list[Span]:
    return [
        Span(run[0].start, run[-1].end, _PREFIX.sub("", run[0].tag), fmean(word.score for word in run))
        for run in _runs(words)
        if run[0].tag != _OUTSIDE
    ]


def _runs(words: list[_Piece]) -> Iterator[list[_Piece]]:
    """The words of each entity, and of each gap between two."""
    first = 0
    for stop, word in enumerate(words, 1):
        following = words[stop].tag if stop < len(words) else ""
        is_cut = word.tag.startswith(("E-", "L-", "S-", "U-")) or following.startswith(("B-", "S-", "U-"))
        if is_cut or _PREFIX.sub("", following) != _PREFIX.sub("", word.tag):
            yield words[first:stop]
            first = stop


def _read(source: str) -> tuple[Any, Any]:
    config = pretrained.read_config(source)
    if config.architectures and not any("TokenClassification" in each for each in config.architectures):
        raise PyramidError(f"it is a {config.architectures[0]}, which has no token-classification head")
    model, missing = pretrained.read_model(AutoModelForTokenClassification, source, config)
    if missing:
        raise PyramidError(f"it lacks the weight {missing[0]}, so it has no trained token-classification head")
    return pretrained.read_tokenizer(source), model
