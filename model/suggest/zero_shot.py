"""GLiNER (Zaratiana et al., 2024) as a source of spans: it finds any label from its name and hint."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ..errors import PyramidError, first_line
from ..progress import Progress, silent
from ..text import Span, segment, tokenize

_CONFIG = "gliner_config.json"
_MAX_TOKENS = 384
_PARTS = {  # the key of each part's name in the config, and that of its settings
    "model_name": "encoder_config",
    "labels_encoder": "labels_encoder_config",
    "labels_decoder": "labels_decoder_config",
}


def is_gliner(model: str) -> bool:
    return _config_file(model) is not None


class ZeroShot:
    """`hints` has each label's hint or "". Spans may nest."""

    name = "gliner"

    def __init__(self, model: str, hints: Mapping[str, str], device: str | None = None) -> None:
        from ..devices import InferenceThread, choose_device

        try:
            from gliner import GLiNER
        except ImportError:
            raise PyramidError("a GLiNER model needs one more package: pip install 'pyramid-ner[gliner]'") from None
        where, self._inference = choose_device(device), InferenceThread()
        try:
            _check(model)
            self._model = GLiNER.from_pretrained(model).to(where).eval()
        except Exception as error:  # the library and its hub raise many kinds
            raise PyramidError(f"cannot load the model {model}: {first_line(error)}") from error
        self._labels = {f"{label}: {hint}" if hint else label: label for label, hint in hints.items()}
        self._tokens = min(self._model.config.max_len, _MAX_TOKENS)

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        found: list[list[Span]] = [[] for _ in texts]
        for done, text in enumerate(texts if self._labels else ()):
            for start, end, own in self._windows(text):
                progress(self.name, done, len(texts))
                # The tokenizer refuses a lone surrogate, which JSON allows.
                [entities] = self._inference.run(self._predict, [text[start:end].encode(errors="replace").decode()])
                found[done] += sorted(
                    Span(start + each["start"], start + each["end"], self._labels[each["label"]], each["score"])
                    for each in entities
                    if start + each["start"] in own
                )
        return found

    def _windows(self, text: str) -> Iterator[tuple[int, int, range]]:
        """Each segment with context on both sides, and the offsets of the segment itself, where its spans start."""
        tokens, margin = tokenize(text), self._tokens // 8
        for own in segment(text, tokens, self._tokens // 2):
            window = tokens[max(own.start - margin, 0) : own.stop + margin]
            yield window[0].start, window[-1].end, range(tokens[own.start].start, tokens[own.stop - 1].end)

    def _predict(self, texts: Sequence[str]) -> list[list[dict[str, Any]]]:
        return [self._model.predict_entities(text, list(self._labels), flat_ner=False) for text in texts]


def _config_file(model: str) -> Path | None:
    if Path(model).is_dir():
        return path if (path := Path(model, _CONFIG)).is_file() else None
    with suppress(Exception):  # not a name, no such model or file, or no network
        cached = try_to_load_from_cache(model, _CONFIG)  # a path, None, or a mark that the model has no such file
        if cached is None or isinstance(cached, str):
            return Path(cached or hf_hub_download(model, _CONFIG))
    return None


def _check(model: str) -> None:
    """The library would run any code that an encoder's settings name."""
    from transformers import PretrainedConfig

    if not (path := _config_file(model)):
        raise PyramidError(f"found no {_CONFIG} there")
    config = json.loads(path.read_bytes())
    for name, settings in _PARTS.items():
        part = config.get(settings) or (config.get(name) and PretrainedConfig.get_config_dict(config[name])[0])
        if part and part.get("auto_map"):
            raise PyramidError("its encoder brings code of its own, which is never run")
