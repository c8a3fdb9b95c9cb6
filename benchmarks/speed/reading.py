"""Predicting in bulk, and the decoders alone."""

from collections.abc import Iterator
from functools import partial

import torch

from pyramid_ner.model.batches import batches
from pyramid_ner.model.devices import choose_device, mixed_precision
from pyramid_ner.model.network import Decoder, Pyramid
from pyramid_ner.model.network.packing import Packing
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text.tokens import tokenize
from pyramid_ner.model.training import train

from ..throughput import BATCH, SIZES
from .rows import PRESET, Bench, Row, in_turn, ratio

_UNSEEN, _SENTENCES, _REPEATS = 250, 500, 5


def bulk(bench: Bench) -> Iterator[Row]:
    texts = [document.text for document in bench.split.test[:_UNSEEN]]
    presets = {"`encoder_layers = 3`": PRESET.model_copy(update={"encoder_layers": 3}), "`fast`": load_preset("fast")}
    others = (train(bench.sentences(200), each, device=bench.device).tagger for each in presets.values())
    ways = [bench.flat_tagger(), bench.tagger().predict, *(each.predict for each in others)]
    theirs, ours, *faster = in_turn(_REPEATS, *(partial(way, texts) for way in ways))
    yield ratio(f"Predict {_UNSEEN} unseen sentences", ours, "flat_tagger", theirs)
    for name, times in zip(presets, faster, strict=True):
        yield ratio(f"The same with {name}", times, "flat_tagger", theirs)


def decoders(bench: Bench) -> Iterator[Row]:
    """Sentences of like length go together, which spares Pyramid-Basic's LSTM its padding."""
    device = choose_device(bench.device)
    lengths = sorted(len(tokenize(document.text)) for document in bench.split.test[:_SENTENCES])
    inputs = [
        (torch.randn(sum(batch), SIZES["width"], device=device), Packing.of(batch, device))
        for batch in batches(lengths, lambda _: 1, BATCH)
    ]

    @torch.no_grad()
    def decode(decoder: Decoder) -> None:
        with mixed_precision(device):
            for tokens, packing in inputs:
                decoder(tokens, packing)

    presets = (load_preset(name).model_copy(update=SIZES) for name in ("adjacent-attention", "pyramid-basic"))
    works = (partial(decode, Pyramid(preset, 0, 1, 1).decoder.to(device).eval()) for preset in presets)
    attention, basic = in_turn(_REPEATS, *works)
    yield ratio("The adjacent-attention decoder", attention, "Pyramid-Basic's", basic)
