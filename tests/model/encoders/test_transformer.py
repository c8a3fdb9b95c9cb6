import os
import socket

import pytest
import torch

from pyramid_ner.model import PyramidError
from pyramid_ner.model.cache import Cache, digest
from pyramid_ner.model.encoders import Passage, Transformer, shared_encoder
from pyramid_ner.model.text.tokens import tokenize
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
    cache, runs, run = Cache(tmp_path), [], encoder._run
    monkeypatch.setattr(encoder, "_run", lambda batch: runs.append(batch) or run(batch))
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
