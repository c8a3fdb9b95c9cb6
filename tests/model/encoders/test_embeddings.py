"""Word vectors and Flair models, through the real loading code, alone and side by side."""

from pathlib import Path

import numpy as np
import pytest
import torch

from pyramid_ner.model import PyramidError, Tagger
from pyramid_ner.model.encoders import Encoders, FlairModel, Passage, WordVectors, shared_encoder
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text.tokens import tokenize
from pyramid_ner.model.training import train
from tests import corpus
from tests.encoders import Harmful, make_encoder, make_flair_model

CPU = torch.device("cpu")
VECTORS = {"bank": [1.0, -2.5], "Köln": [0.25, 3.0], "köln": [7.0, 7.0]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items())


def passage(text):
    return Passage.of(text, tokenize(text))


def binary(end):
    return b"3 2\n" + b"".join(f"{word} ".encode() + np.float32(v).tobytes() + end for word, v in VECTORS.items())


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(GLOVE.encode(), id="GloVe"),
        pytest.param((GLOVE + ". . . 1 1\n\n").replace("\n", "\r\n").encode("utf-8-sig"), id="GloVe, untidy"),
        pytest.param(("3 2\n" + GLOVE.replace("\n", " \n")).encode(), id="word2vec text"),
        pytest.param(binary(b"\n"), id="word2vec binary"),
        pytest.param(binary(b""), id="word2vec binary without line ends"),
    ],
)
def test_words_are_looked_up_as_written_then_in_lower_case(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    (vectors,) = WordVectors(str(tmp_path / "vectors"), CPU).encode([passage("Bank of Köln")])
    assert vectors.tolist() == [[1, -2.5], [0, 0], [0.25, 3]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no vectors"),
        (GLOVE.encode() + b"short 1\n", "line 4 is not a word followed by 2 numbers"),
        (b"word nan 1\n", "not finite"),
        (binary(b"\n")[:-5], "ends in word 3 of the 3"),
    ],
)
def test_bad_vectors_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(PyramidError, match=f"vectors: .*{message}"):
        shared_encoder(WordVectors, str(tmp_path / "vectors"), CPU)


def test_flair_vector_is_the_state_after_the_words_following_space(tmp_path):
    encoder = FlairModel(make_flair_model(tmp_path / "forward.pt", forward=True), CPU)
    states = encoder._embeddings.lm.get_representation(["We flew ."], "\n", " ")[:, 0]
    torch.testing.assert_close(encoder.encode([passage("We flew.")])[0], states[[3, 8, 10]].detach().half())


@pytest.mark.slow
def test_all_kinds_of_embedding_train_side_by_side(tmp_path, preset_file):
    (tmp_path / "glove.txt").write_text(GLOVE)
    make_encoder(tmp_path / "one")
    make_encoder(tmp_path / "two", "bytes")
    make_flair_model(tmp_path / "forward.pt", forward=True)
    make_flair_model(tmp_path / "backward.pt", forward=False)
    (tmp_path / "all.toml").write_text(
        f'base = "{preset_file}"\nencoders = ["one", "two"]\nflair = ["forward.pt", "backward.pt"]\n'
        'word_vectors = "glove.txt"\ncharacter_width = 8\n'
    )
    preset, documents = load_preset(str(tmp_path / "all.toml")), corpus.documents()[:4]
    (vectors,) = Encoders(preset, CPU).encode([passage("Bank of")])
    assert (vectors.shape, vectors[0, :2].tolist()) == ((2, 2 + 32 + 32 + 12 + 12), [1, -2.5])

    train(documents, preset).tagger.save(tmp_path / "model")
    predictions = Tagger.load(tmp_path / "model").predict(document.text for document in documents)
    assert predictions == [list(document.spans) for document in documents]

    Tagger.load(tmp_path / "model").export(tmp_path / "export", "A card")
    assert len({path.stat().st_mode for path in (tmp_path / "export").rglob("*") if path.is_file()}) == 1
    exported = Tagger.load(tmp_path / "export")
    assert all(Path(name).is_relative_to(tmp_path / "export") for name in exported.encoders.parts)
    assert exported.encoders.encode([passage("Bank of")])[0].equal(vectors)
    assert exported.predict(document.text for document in documents) == predictions


def test_flair_file_cannot_run_code(tmp_path):
    state = {"state_dict": Harmful(tmp_path / "made")}
    for name, zipped in (("new.pt", True), ("old.pt", False)):
        torch.save(state, tmp_path / name, pickle_protocol=4, _use_new_zipfile_serialization=zipped)
        with pytest.raises(PyramidError, match="mkdir, which is no part of a language model"):
            shared_encoder(FlairModel, str(tmp_path / name), CPU)
    assert not (tmp_path / "made").exists()


def test_flair_model_given_by_name_cannot_run_code_either(tmp_path, monkeypatch):
    monkeypatch.setattr("flair.embeddings.token.cached_path", lambda *_, **__: tmp_path / "download.pt")
    make_flair_model(tmp_path / "download.pt", forward=True)
    assert FlairModel("news-forward", CPU).width == 12
    torch.save({"state_dict": Harmful(tmp_path / "made")}, tmp_path / "download.pt")
    with pytest.raises(PyramidError, match="mkdir, which is no part of a language model"):
        shared_encoder(FlairModel, "news-forward", CPU)
    assert not (tmp_path / "made").exists()


def test_torchscript_is_not_taken_for_a_flair_file(tmp_path, monkeypatch):
    torch.jit.trace(torch.nn.Identity(), torch.ones(1)).save(tmp_path / "program.pt")
    monkeypatch.setattr(torch.jit, "load", lambda *_, **__: pytest.fail("it was run"))
    with pytest.raises(PyramidError, match="TorchScript"):
        shared_encoder(FlairModel, str(tmp_path / "program.pt"), CPU)
