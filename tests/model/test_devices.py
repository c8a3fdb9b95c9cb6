from itertools import count

import pytest
import torch

from pyramid_ner.model import PyramidError, Tagger, devices
from pyramid_ner.model.encoders import Passage, Transformer
from pyramid_ner.model.network import Pyramid
from pyramid_ner.model.network.details import DetailNetwork
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.text import tokenize
from pyramid_ner.model.training import gradients, train
from pyramid_ner.model.training.examples import Example, Mark
from pyramid_ner.model.training.loss import loss
from tests import clinic, corpus

DOCUMENTS = corpus.documents()
TEXTS = [document.text for document in DOCUMENTS]
GOLD = [list(document.spans) for document in DOCUMENTS]
DECODERS = ["attention", "basic", "full"]


def gpu(test):
    return pytest.mark.gpu(pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")(test))


def scores(predictions):
    return [span.score for spans in predictions for span in spans]


def limit_windows(monkeypatch, most, network=Pyramid):
    forward = network.forward

    def limited(self, vectors, words, lengths, *rest):
        if len(lengths) > most:
            raise torch.OutOfMemoryError
        return forward(self, vectors, words, lengths, *rest)

    monkeypatch.setattr(network, "forward", limited)


def fill_gpu(monkeypatch, kind, after=0):
    """After so many passes, a network of this kind runs only once it has been moved to the CPU."""
    forward, passes, moved = kind.forward, count(), []

    def full(self, *given, **named):
        if next(passes) >= after and self not in moved:
            raise torch.OutOfMemoryError
        return forward(self, *given, **named)

    monkeypatch.setattr(kind, "forward", full)
    monkeypatch.setattr(kind, "cpu", lambda self: moved.append(self))
    return moved


@pytest.fixture
def exact(preset):
    """A short training without chance."""
    return preset.model_copy(update={"dropout": 0, "token_dropout": 0, "steps": 7, "min_epochs": 1, "threshold": 0.01})


def details_of(tagger):
    documents = clinic.documents()[:6]
    found = tagger.details([each.text for each in documents], [each.spans for each in documents])
    return [detail.score for details in found for detail in details]


def test_batch_that_does_not_fit_is_halved_with_the_same_result(exact, monkeypatch):
    whole = train(DOCUMENTS, exact, device="cpu").tagger.predict(TEXTS)
    limit_windows(monkeypatch, 3)
    halved = train(DOCUMENTS, exact, device="cpu").tagger.predict(TEXTS)
    assert any(whole) and halved == whole
    assert scores(halved) == pytest.approx(scores(whole), abs=1e-3)


def test_batch_of_relations_is_halved_too(exact, monkeypatch, caplog):
    whole = details_of(train(clinic.documents(), exact, device="cpu").tagger)
    limit_windows(monkeypatch, 2, DetailNetwork)
    halved = details_of(train(clinic.documents(), exact, device="cpu").tagger)
    assert whole and halved == pytest.approx(whole, abs=1e-3) and "CPU" not in caplog.text


@pytest.mark.parametrize("kind", [Pyramid, DetailNetwork])
def test_training_and_predicting_go_on_on_the_cpu_when_halving_does_not_help(exact, kind, monkeypatch, caplog):
    earlier = train(clinic.documents(), exact, device="cpu").tagger
    wanted = scores(earlier.predict(TEXTS)) + details_of(earlier)
    moved = fill_gpu(monkeypatch, kind, after=2)
    monkeypatch.setattr(gradients, "device_of", lambda network: torch.device("meta" if moved else "cpu"))
    for tagger in (train(clinic.documents(), exact, device="cpu").tagger, earlier):
        assert scores(tagger.predict(TEXTS)) + details_of(tagger) == pytest.approx(wanted, abs=1e-3)
    assert len(moved) == caplog.text.count("runs on the CPU") == 2


def test_encoder_goes_on_on_the_cpu(preset, monkeypatch, caplog):
    encoder, passages = Transformer(preset.encoders[0], torch.device("cpu")), [Passage.of("Rome", tokenize("Rome"), "")]
    (wanted,) = encoder.encode(passages)
    fill_gpu(monkeypatch, type(encoder._model))
    assert encoder.encode(passages)[0].equal(wanted) and "BertModel runs on the CPU" in caplog.text


def test_model_that_does_not_fit_the_gpu_is_loaded_on_the_cpu(tagger, model_folder, monkeypatch, caplog):
    def full(*_):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(Pyramid, "to", full)
    assert Tagger.load(model_folder, "cpu").predict(TEXTS) == GOLD and "Pyramid runs on the CPU" in caplog.text


def test_gpu_is_kept_if_emptying_the_cache_is_enough(tagger, monkeypatch, caplog):
    forward = Pyramid.forward
    limit_windows(monkeypatch, 0)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: setattr(Pyramid, "forward", forward))
    assert tagger.predict(TEXTS) == GOLD and "CPU" not in caplog.text


def test_only_a_gpu_gets_larger_batches():
    assert [devices.batch_budget(100, torch.device(name)) for name in ("cpu", "cuda", "cuda:1")] == [100, 800, 800]


def test_encoder_and_pyramid_predict_in_the_devices_batches(tagger, monkeypatch):
    texts, (encoder,) = [each.text for each in corpus.many(200)], tagger.encoders.parts.values()
    passes = []

    def predict():
        passes.clear()
        with (
            encoder._model.register_forward_hook(lambda *_: passes.append("encoder")),
            tagger.network.register_forward_hook(lambda *_: passes.append("pyramid")),
        ):
            return tagger.predict(texts)

    in_small_batches = predict()
    assert min(map(passes.count, ("encoder", "pyramid"))) > 1
    monkeypatch.setitem(devices._LARGER_BATCHES, "cpu", 100)
    assert predict() == in_small_batches and passes == ["encoder", "pyramid"]


def test_no_memory_at_all_is_named(preset, tagger, monkeypatch):
    limit_windows(monkeypatch, 0)
    with pytest.raises(PyramidError, match="no memory"):
        train(DOCUMENTS, preset, device="cpu")
    with pytest.raises(PyramidError, match="no memory"):
        tagger.predict(TEXTS)


@gpu
@pytest.mark.parametrize("decoder", DECODERS)
def test_cuda_is_the_default_and_its_model_loads_on_the_cpu(preset, decoder, tmp_path):
    tagger = train(DOCUMENTS, preset.model_copy(update={"decoder": decoder, "character_width": 8})).tagger
    assert tagger.network.words.mean.is_cuda
    tagger.save(tmp_path)
    on_gpu, on_cpu = tagger.predict(TEXTS), Tagger.load(tmp_path, device="cpu").predict(TEXTS)
    assert on_gpu == on_cpu == GOLD
    assert scores(on_gpu) == pytest.approx(scores(on_cpu), abs=0.01)


@gpu
def test_model_from_the_cpu_gives_the_same_spans_on_cuda(tagger, tmp_path):
    tagger.save(tmp_path)
    assert Tagger.load(tmp_path, device="cuda").predict(TEXTS) == tagger.predict(TEXTS) == GOLD


@gpu
@pytest.mark.parametrize("decoder", DECODERS)
def test_training_step_never_waits_for_the_gpu(preset, decoder):
    preset = preset.model_copy(update={"decoder": decoder, "character_width": 8, "steps": 1, "min_epochs": 1})
    tagger = train(DOCUMENTS, preset).tagger
    tagger.network.train()
    batch = [Example(text.windows[0], [Mark(0, 1, 1)]) for text in encode_texts(TEXTS, tagger.encoders, preset, None)]
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss(tagger, batch).backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert tagger.network.classify.weight.grad.isfinite().all()


@gpu
def test_training_goes_on_when_gpu_memory_really_runs_out(preset):
    preset = preset.model_copy(update={"width": 512, "depth": 16, "batch_size": 30_000, "steps": 0, "min_epochs": 2})
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats().get("num_ooms", 0)
    torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.get_device_properties(0).total_memory)
    try:
        tagger = train(DOCUMENTS * 300, preset).tagger
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert tagger.network.classify.weight.isfinite().all()


def test_auto_takes_the_cpu_and_says_why_if_cuda_is_there_but_does_not_work(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "fault_of", lambda _: "no kernel image is available")
    monkeypatch.setattr(devices, "_cuda_works", devices._cuda_works.__wrapped__)
    assert devices.choose_device("auto").type == "cpu" and "no kernel image" in caplog.text
