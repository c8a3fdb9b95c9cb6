"""GLiNER (Zaratiana et al., 2024) as a source of spans: it finds any label from its name and hint."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ..batches import batches
from ..devices import InferenceThread, choose_device, place
from ..encoders import pretrained
from ..errors import PyramidError, loading, needing
from ..progress import Progress, silent
from ..text import Span, Token, segment, tokenize, well_formed

_CONFIG = "gliner_config.json"
_MAX_TOKENS = 384
_SPECIAL_PIECES = 3  # before the labels, between them and the text, and after the text

_Window = tuple[int, int, range]  # its start and end, and the offsets at which its own spans start


def is_gliner(model: str) -> bool:
    if Path(model).is_dir():
        return Path(model, _CONFIG).is_file()
    with suppress(Exception):  # not a name, no such model or file, or no network
        cached = try_to_load_from_cache(model, _CONFIG)  # a path, None, or a mark that the model has no such file
        return isinstance(cached or hf_hub_download(model, _CONFIG), str)
    return False


class ZeroShot:
    """`hints` has each label's hint or "". Spans may nest.

    GLiNER reads the labels and then the text as one input, and drops what does not fit. So the labels get at most half
    of its word pieces, and a text is read once for each group of labels that fills that half.
    """

    name = "gliner"

    def __init__(self, model: str, hints: Mapping[str, str], device: str | None = None) -> None:
        with needing("gliner"):
            from gliner import GLiNER
        where, self._inference = choose_device(device), InferenceThread()
        with loading(f"the model {model}"):
            self._model = pretrained.load(model, GLiNER.from_pretrained).eval()
            place(self._model, where)
        self._tokenizer, config = self._model.data_processor.transformer_tokenizer, self._model.config
        self._tokens = min(config.max_len, _MAX_TOKENS)
        room = pretrained.most_pieces(self._tokenizer, config.encoder_config) - _SPECIAL_PIECES
        self._labels = {self._prompt(well_formed(key), well_formed(hints[key]), room // 2): key for key in hints}
        self._groups = list(batches(self._labels, self._cost, room // 2))
        self._room = room - max((sum(map(self._cost, group)) for group in self._groups), default=0)
        if self._room < room // 2:
            raise PyramidError(f"the label {max(self._labels, key=self._cost):.80} is too long for the model {model}")

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        found = []
        for done, text in enumerate(texts):
            spans = list[Span]()
            for start, end, own in self._inference.run(self._windows, [text]):
                for group in self._groups:
                    progress(self.name, done, len(texts))
                    spans += [
                        Span(start + each["start"], start + each["end"], self._labels[each["label"]], each["score"])
                        for each in self._inference.run(self._predict, [(text[start:end], group)], self._model)
                        if start + each["start"] in own
                    ]
            likeliest = {(span.start, span.end): span for span in sorted(spans, key=lambda span: span.score)}
            found.append(sorted(likeliest.values()))
        return found

    def _prompt(self, label: str, hint: str, room: int) -> str:
        """A hint that is too long loses its end."""
        hint = hint[: 10 * room]
        while hint and self._cost(f"{label}: {hint}") > room:
            hint = hint[: len(hint) * 9 // 10]
        return f"{label}: {hint}" if hint else label

    def _cost(self, prompt: str) -> int:
        return 1 + self._pieces([prompt])  # a mark goes before each label

    def _pieces(self, words: list[str]) -> int:
        return len(self._tokenizer(words, is_split_into_words=True, add_special_tokens=False, verbose=False).input_ids)

    def _windows(self, texts: Sequence[str]) -> list[_Window]:
        [text] = texts
        tokens = tokenize(text)
        return list(self._split(text, tokens, range(len(tokens)), self._tokens // 2))

    def _split(self, text: str, tokens: list[Token], part: range, size: int) -> Iterator[_Window]:
        """Segments of `size` tokens with context on both sides, or smaller ones where those have too many pieces."""
        for each in segment(text, tokens[part.start : part.stop], size):
            own, margin = part[each.start : each.stop], size // 4
            window = tokens[max(own.start - margin, 0) : own.stop + margin]
            if size > 1 and self._pieces([text[start:end] for start, end in window]) > self._room:
                yield from self._split(text, tokens, own, size // 2)
            else:
                yield window[0].start, window[-1].end, range(tokens[own.start].start, tokens[own.stop - 1].end)

    def _predict(self, questions: Sequence[tuple[str, list[str]]]) -> list[dict[str, Any]]:
        [(text, labels)] = questions
        return list(self._model.predict_entities(text, labels, flat_ner=False))
