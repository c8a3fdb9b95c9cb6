"""What the papers' presets take from Wang et al.'s reference code, and no other preset does."""

import math

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from pyramid_ner.model.network import Pyramid
from pyramid_ner.model.network.packing import Packing
from pyramid_ner.model.network.words import Spelling, WordReader
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.training import gradients, train
from pyramid_ner.model.training.examples import Example
from tests import corpus

SETTINGS = {"batch_loss", "initial_weights", "character_dropout", "always_reduce"}


@pytest.mark.parametrize("name", ["pyramid-basic", "pyramid-full", "adjacent-attention"])
def test_papers_presets_use_it(name):
    preset = load_preset(name)
    assert (preset.batch_loss, preset.initial_weights, preset.always_reduce) == ("sum", "glorot", False)
    assert (preset.character_dropout, preset.weight_decay) == (preset.dropout, 1e-8)
    assert preset.patience >= preset.min_epochs == 200


def test_folder_without_these_settings_has_the_default_preset():
    """Or its project would be trained from scratch again."""
    default = load_preset("default")
    assert Preset.model_validate(default.model_dump(exclude=SETTINGS)) == default


def is_uniform(weights, bound):
    return 0.9 * bound < weights.abs().max() <= bound * (1 + 1e-6)


def test_glorot_weights_have_the_reference_codes_ranges():
    torch.manual_seed(0)
    network = Pyramid(load_preset("pyramid-full"), word_width=100, model_width=40, classes=7)
    words, upward = network.words, network.decoder.upward
    for linear, fans in ((words.reduce, 240 + 200), (upward.convolution, 400 + 200), (network.classify, 400 + 7)):
        assert is_uniform(linear.weight, math.sqrt(6 / fans)) and not linear.bias.any()
    for lstm, given, width in ((words.spelling.lstm, 60, 30), (words.sequence, 160, 100), (upward.lstms[0], 200, 100)):
        for direction in (lstm.rightward, lstm.leftward):
            assert is_uniform(direction.weight_ih_l0, math.sqrt(6 / (given + width)))
            assert is_uniform(direction.weight_hh_l0, math.sqrt(6 / (2 * width)))
            assert (direction.bias_ih_l0 + direction.bias_hh_l0).tolist() == [0] * width + [2] * width + [0] * 2 * width
    assert is_uniform(words.spelling.embed.weight, math.sqrt(3 / 60)) and is_uniform(words.unknown, math.sqrt(3 / 100))
    assert is_uniform(network.decoder.convolution.weight, math.sqrt(1 / 800))


def test_query_key_and_value_each_start_as_a_matrix_of_their_own():
    (step,) = Pyramid(load_preset("adjacent-attention"), 0, 4, 3).decoder.steps
    assert is_uniform(step.query_key_value.weight, math.sqrt(6 / (256 + 256)))


@pytest.mark.parametrize(("initial_weights", "at_zero"), [("glorot", True), ("torch", False)])
def test_classes_start_alike_with_glorot_weights(preset, initial_weights, at_zero):
    change = {"initial_weights": initial_weights, "steps": 0, "min_epochs": 1, "learning_rate": 1e-9}
    bias = train(corpus.documents()[:2], preset.model_copy(update=change)).tagger.network.classify.bias
    assert bool(bias.abs().max() < 1e-6) == at_zero


def test_each_occurrence_of_a_word_has_its_own_character_dropout():
    spelling, words = Spelling(16, dropout=0.5), ["kinase", "binds", "kinase"]
    assert not torch.equal(*spelling(words)[::2])
    whole = spelling.eval()(words)
    assert torch.equal(*whole[::2])
    spelling.train().dropout.eval()  # the words are still read one by one
    torch.testing.assert_close(spelling(words), whole)


def test_without_a_language_model_the_lstm_feeds_the_pyramid():
    preset, words = load_preset("pyramid-basic"), ["IL", "2"]
    reader, packing = WordReader(preset, 0, 0).eval(), Packing.of([2], torch.device("cpu"))
    assert torch.equal(reader(torch.zeros(2, 0), words, packing), reader.sequence(reader.spelling(words), packing))
    assert "reduce.weight" in WordReader(preset.model_copy(update={"always_reduce": True}), 0, 0).state_dict()


@pytest.mark.parametrize("tokens_for_two_parts", [20, 10**6], ids=["in parts", "whole"])
def test_summed_loss_has_a_gradient_as_many_times_larger_as_there_are_windows(
    preset, monkeypatch, tokens_for_two_parts
):
    monkeypatch.setattr(gradients, "_TOKENS_FOR_TWO_PARTS", tokens_for_two_parts)
    documents, found = corpus.documents()[:5], {}
    tagger = train(documents, preset.model_copy(update={"steps": 0, "min_epochs": 1}), device="cpu").tagger
    texts = encode_texts([each.text for each in documents], tagger.encoders, preset, None)
    for batch_loss in ("mean", "sum"):
        tagger.preset = preset.model_copy(update={"batch_loss": batch_loss})
        tagger.network.zero_grad()
        with gradients.Gradients(tagger) as pool:
            pool.set([[Example(text.windows[0], []) for text in texts]])
        found[batch_loss] = parameters_to_vector(each.grad for each in tagger.network.classify.parameters())
    assert found["mean"].any()
    torch.testing.assert_close(found["sum"], 5 * found["mean"], rtol=1e-4, atol=1e-4)
