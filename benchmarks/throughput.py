"""Words a second through each preset's network, as in Table 4 of Wang et al.: batches of 16 sentences, 16 layers."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch

from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.training import train

from .corpora import load_split
from .results import markdown

BATCH, _REPEATS, _SENTENCES = 16, 5, 800
SIZES = {"width": 200, "depth": 16, "heads": 10}


def _rate(words: int, work: Callable[[], object]) -> str:
    """The median and the range, after one run to warm up. Each run ends with its results on the CPU."""
    work()
    rates = []
    for _ in range(_REPEATS):
        began = time.perf_counter()
        work()
        rates.append(words / (time.perf_counter() - began))
    return f"{median(rates):,.0f} ({min(rates):,.0f} to {max(rates):,.0f})"


def measure(corpora: Path, name: str, device: str, sentences: int) -> dict[str, str]:
    """The weights are barely trained, which changes nothing in the work done."""
    split = load_split(corpora, "genia", BATCH, 0, use_dev=True)
    preset = load_preset(name).model_copy(update={"steps": 0, "min_epochs": 1} | ({} if name == "default" else SIZES))
    tagger = train(split.train, preset, device=device).tagger
    texts = [document.text for document in split.dev[:sentences]]
    encoded, words = encode_texts(texts, tagger.encoders, preset, None), sum(len(text.split()) for text in texts)
    batches = [encoded[start : start + BATCH] for start in range(0, len(encoded), BATCH)]
    return {"Words a second": _rate(words, lambda: [tagger.classify(batch) for batch in batches])}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds genia")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sentences", type=int, default=_SENTENCES)
    given = parser.parse_args()
    print(torch.cuda.get_device_name() if given.device.startswith("cuda") else f"{torch.get_num_threads()} threads")
    names = ("pyramid-basic", "pyramid-full", "adjacent-attention", "default")
    print(markdown({name: measure(given.corpora, name, given.device, given.sentences) for name in names}))
