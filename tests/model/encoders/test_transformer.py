import json
import os
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel

from pyramid_ner.model import PyramidError
from pyramid_ner.model.cache import Cache, digest
from pyramid_ner.model.encoders import Encoders, Passage, Transformer, shared_encoder, transformer
from pyramid_ner.model.text.tokens import tokenize
from tests.commands import run
from tests.encoders import make_encoder

CPU = torch.device("cpu")


def passage(text):
    return Passage.of(text, tokenize(text), digest(text))


@pytest.fixture(scope="module", params=["wordpiece", "bytes"])
def encoder(request, tmp_path_factory):
    return Transformer(str(make_encoder(tmp_path_factory.mktemp("encoder"), request.param)), CPU)


def test_token_is_the_mean_of_its_pieces_in_the_last_layers(encoder):
    pieces = encoder._tokenizer("😀 Bank zq", return_tensors="pt")
    states = torch.stack(encoder._model(pieces["input_ids"], output_hidden_states=True).hidden_states).mean(0)[0]
    vectors = encoder.encode([passage("😀\t Bank\r\nzq")])[0]
    torch.testing.assert_close(vectors[1], states[pieces.char_to_token(2)].half())
    torch.testing.assert_close(vectors[2], states[-3:-1].mean(0).half())


def test_passage_with_more_pieces_than_the_model_takes_is_read_to_the_end(encoder):
    _, vectors, _ = encoder.encode([passage("a"), passage("qzx " * 100 + "x" * 2000 + " Paris"), passage("b")])
    assert vectors.shape == (102, 32)
    assert vectors.any(1).all()


def test_long_token_does_not_pad_its_whole_batch(encoder):
    shapes = []
    hook = encoder._model.embeddings.register_forward_hook(lambda _, __, output: shapes.append(output.shape))
    encoder.encode([passage("qzx" * 30), *(passage(str(number)) for number in range(400))])
    hook.remove()
    assert max(rows * pieces for rows, pieces, _ in shapes) <= 1024


def test_lone_surrogate_and_token_with_no_pieces_give_finite_vectors(encoder):
    assert all(each.isfinite().all() for each in encoder.encode([passage("a \ud800 \ue000 b"), passage("\ufffd")]))


def test_cached_passage_is_not_encoded_again_and_a_damaged_one_is(encoder, tmp_path, monkeypatch):
    cache, runs, real = Cache(tmp_path), [], encoder._run
    monkeypatch.setattr(encoder, "_run", lambda batch: runs.append(batch) or real(batch))
    first, again = (encoder.encode([passage("Bank of Rome")], cache)[0] for _ in range(2))
    assert len(runs) == 1
    (entry,) = tmp_path.glob("*/*")
    entry.write_bytes(entry.read_bytes()[:-2] + b"no")
    mended = encoder.encode([passage("Bank of Rome")], cache)[0]
    assert len(runs) == 2
    assert first.equal(again) and first.equal(mended)


def test_cache_drops_what_was_used_longest_ago(tmp_path):
    cache = Cache(tmp_path)
    for key in "abc":
        cache.put(digest(key), key, bytes(1000))
    for path in tmp_path.glob("*/*"):
        os.utime(path, (1, 1))
    cache.get(digest("b"), "b")
    cache.shrink(1500)
    assert [key for key in "abc" if cache.get(digest(key), key) is not None] == ["b"]


def test_downloaded_encoder_loads_without_the_network(tmp_path, monkeypatch):
    repository = tmp_path / "models--local--tiny"
    make_encoder(repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it used the network"))
    assert Transformer("local/tiny", CPU).width == 32


def test_missing_or_broken_encoder_is_named(tmp_path):
    with pytest.raises(PyramidError, match="gone does not exist"):
        shared_encoder(Transformer, str(tmp_path / "gone"), CPU)
    with pytest.raises(PyramidError, match="cannot load the encoder"):
        shared_encoder(Transformer, str(tmp_path), CPU)


def test_hash_covers_every_weight_and_the_tokenizer_but_not_the_folders_name_or_an_unused_pooler(tmp_path):
    def changed(name, file, change):
        folder = shutil.copytree(tmp_path / "first", tmp_path / name)
        if file == "tokenizer.json":
            (folder / file).write_text(change((folder / file).read_text()))
        else:
            save_file(change(load_file(folder / file)), folder / file, {"format": "pt"})
        return Transformer(str(folder), torch.device("cpu")).hash != first

    first = Transformer(str(make_encoder(tmp_path / "first")), torch.device("cpu")).hash
    last = "encoder.layer.0.output.dense.bias"
    assert changed("tuned", "model.safetensors", lambda weights: weights | {last: weights[last] + 1e-3})
    assert changed("uncased", "tokenizer.json", lambda text: text.replace('"lowercase": false', '"lowercase": true'))
    assert not changed("bare", "model.safetensors", lambda all_: {k: v for k, v in all_.items() if "pooler" not in k})


def test_threads_may_share_an_encoder_with_the_main_thread(tmp_path):
    encoder = Transformer(str(make_encoder(tmp_path)), torch.device("cpu"))
    running, most, real = [], [], encoder._run

    def watched(batch):
        running.append(1)
        time.sleep(0.01)
        most.append(len(running))
        running.pop()
        return real(batch)

    def encode(_):
        return encoder.encode([Passage.of("Rome", tokenize("Rome"))])[0].tolist()

    encoder._run = watched
    with ThreadPoolExecutor(4) as pool:
        others = pool.map(encode, range(8))
        assert [*map(encode, range(8))] == list(others)
    assert most == [1] * 16


def edit_weights(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors", {"format": "pt"})
    return str(folder)


def test_checkpoint_that_lacks_a_weight_is_refused_by_name(tmp_path):
    name = edit_weights(make_encoder(tmp_path), lambda weights: {k: v for k, v in weights.items() if "query" not in k})
    with pytest.raises(PyramidError, match=r"lacks 2 weights, such as encoder\.layer\.0\.attention\.self\.query\.bias"):
        shared_encoder(Transformer, name, CPU)


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("t5", {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}),
        ("bart", {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}),
        ("xlnet", {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16}),
        (
            "modernbert",
            {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "reference_compile": True},
        ),
    ],
)
def test_other_architectures_encode_alone_as_in_a_batch_and_save(tmp_path, kind, sizes):
    make_encoder(tmp_path / "first")
    AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=300, pad_token_id=0, **sizes)).save_pretrained(
        tmp_path / "first"
    )
    encoder = Transformer(str(tmp_path / "first"), CPU)
    (alone,), (_, together) = encoder.encode([passage("Rome")]), encoder.encode([passage("a " * 30), passage("Rome")])
    torch.testing.assert_close(alone, together, atol=0.01, rtol=0.01)
    assert alone.shape == (1, 16) and alone.any() and not getattr(encoder._model.config, "reference_compile", False)
    encoder.save(tmp_path / "copy")
    assert Transformer(str(tmp_path / "copy"), CPU).hash == encoder.hash


@pytest.mark.slow
def test_tokenizer_that_needs_sentencepiece_says_so(tmp_path):
    make_encoder(tmp_path).joinpath("tokenizer.json").rename(tmp_path / "spiece.model")
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "T5Tokenizer"}')
    code = "import sys; sys.modules['sentencepiece'] = None; from pyramid_ner.model.encoders import *; "
    done = run("-c", f"{code}Transformer({str(tmp_path)!r}, torch.device('cpu'))", program=[sys.executable])
    assert done.stderr.endswith("needs two more packages: pip install sentencepiece protobuf\n")


def test_cased_vocabulary_without_settings_is_not_lower_cased_but_for_a_model_that_was_trained_so(tmp_path, preset):
    vocabulary = json.loads((make_encoder(tmp_path / "bio") / "tokenizer.json").read_text())["model"]["vocab"]
    for name in ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"):
        (tmp_path / "bio" / name).unlink()
    (tmp_path / "bio/vocab.txt").write_text("\n".join(vocabulary))
    preset = preset.with_encoders(lambda _: str(tmp_path / "bio"))

    def pieces(*known):
        (encoder,) = Encoders(preset, CPU, known).parts.values()
        return encoder._tokenizer.tokenize("Rome")

    assert pieces() == pieces(Transformer(str(tmp_path / "bio"), CPU).hash) == ["Rome"]
    assert pieces(Transformer(str(tmp_path / "bio"), CPU).fingerprint)[0] == "r"


def test_overflow_in_half_precision_is_computed_again_and_never_cached(tmp_path, monkeypatch):
    def scaled(factor):
        return lambda weights: weights | {key: weights[key] * factor for key in weights if "intermediate" in key}

    encoder = Transformer(edit_weights(make_encoder(tmp_path / "large"), scaled(1e7)), CPU)
    (exact,) = encoder.encode([passage("Rome")])
    monkeypatch.setattr(transformer, "mixed_precision", lambda _: torch.autocast("cpu", torch.float16))
    assert torch.equal(encoder.encode([passage("Rome")])[0], exact) and exact.isfinite().all()
    damaged = Transformer(edit_weights(make_encoder(tmp_path / "damaged"), scaled(torch.nan)), CPU)
    with pytest.raises(PyramidError, match="not finite"):
        damaged.encode([passage("Rome")], Cache(tmp_path / "cache"))
    assert not (tmp_path / "cache").exists()


def test_only_the_first_layers_are_run_and_a_saved_copy_is_the_same(tmp_path):
    config = AutoConfig.from_pretrained(folder := make_encoder(tmp_path / "deep"), num_hidden_layers=3)
    AutoModel.from_config(config).save_pretrained(folder)
    whole, cut, beyond = (Transformer(str(folder), CPU, layers=layers) for layers in (0, 2, 9))
    states = whole._model(**whole._tokenizer("Rome", return_tensors="pt"), output_hidden_states=True).hidden_states
    torch.testing.assert_close(cut.encode([passage("Rome")])[0][0], torch.stack(states[:3]).mean(0)[0, 1].half())
    cut.save(tmp_path / "copy")
    assert Transformer(str(tmp_path / "copy"), CPU, layers=2).hash == cut.hash != whole.hash == beyond.hash
