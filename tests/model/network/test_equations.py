"""Each equation against a plain rendering of it: one sentence at a time, with torch's own LSTM and convolution."""

import math

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

from pyramid_ner.model.network import Pyramid
from pyramid_ner.model.network.attention import merge_neighbours
from pyramid_ner.model.network.dropout import Dropout
from pyramid_ner.model.network.ends import EndPairs
from pyramid_ner.model.network.packing import Packing
from pyramid_ner.model.network.recurrent import BasicDecoder, FullDecoder
from pyramid_ner.model.network.words import WordReader
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.training.recipe import make_optimiser

LENGTHS = [5, 2, 4]  # one is shorter than the pyramid


def packed(*lengths):
    return Packing.of(list(lengths), torch.device("cpu"))


def small(**changes):
    return load_preset("pyramid-basic").model_copy(update={"width": 8, "depth": 3, "heads": 2} | changes)


def bilstm(ours, sequence):
    theirs = nn.LSTM(ours.rightward.input_size, ours.rightward.hidden_size, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | backwards)
    states, (last, _) = theirs(sequence)
    return states, last.flatten()


def conv1d(linear, sequence, padding=0):
    kernel = torch.stack(linear.weight.chunk(2, 1), -1)
    return functional.conv1d(sequence.T, kernel, linear.bias, padding=padding).T


def upward(decoder, sentence):
    layers, spans = [], sentence
    for layer in range(min(decoder.depth, len(sentence))):
        if layer and decoder.merge == "convolution":
            spans = conv1d(decoder.convolution, layers[-1])
        elif layer:
            pool = functional.avg_pool1d if decoder.merge == "mean" else functional.max_pool1d
            spans = pool(layers[-1].T, 2, stride=1).T
        layers.append(bilstm(decoder.lstms[layer if len(decoder.lstms) > 1 else 0], decoder.norm(spans))[0])
    return layers


def assert_layers(decoder, plain):
    tokens = torch.randn(sum(LENGTHS), 8)
    ours = torch.stack(decoder.eval()(tokens, packed(*LENGTHS))[1], 1).split(LENGTHS)
    for sentence, table in zip(tokens.split(LENGTHS), ours, strict=True):
        for layer, expected in enumerate(plain(sentence)):
            assert_close(table[: len(sentence) - layer, layer], expected)


def test_encoder_follows_pyramid_equations_1_to_4():
    reader = WordReader(small(character_width=6), word_width=3, model_width=5).eval()
    words, vectors = ["IL", "2", "IL"], torch.randn(3, 8)
    vectors[1, :3] = 0  # an unknown word
    characters = [reader.spelling.embed(torch.tensor([ord(each) for each in word])) for word in words]
    spelled = torch.stack([bilstm(reader.spelling.lstm, each)[1] for each in characters])
    looked_up = torch.stack([vectors[0, :3], reader.unknown, vectors[2, :3]])
    encoded, _ = bilstm(reader.sequence, torch.cat([spelled, looked_up], -1))
    assert_close(reader(vectors, words, packed(3)), reader.reduce(torch.cat([encoded, vectors[:, 3:]], -1)))


@pytest.mark.parametrize("change", [{}, {"merge": "mean"}, {"merge": "max"}, {"shared_weights": False}], ids=str)
def test_basic_decoder_follows_pyramid_equations_5_and_6(change):
    decoder = BasicDecoder(small(**change))
    assert_layers(decoder, lambda sentence: upward(decoder, sentence))


def test_full_decoder_follows_pyramid_equations_7_and_8():
    decoder = FullDecoder(small())
    nn.init.normal_(decoder.norm.weight)

    def plain(sentence):
        up = upward(decoder.upward, sentence)
        down = [torch.zeros_like(up[-1])]
        for above in reversed(up[1:]):
            spans = conv1d(decoder.convolution, torch.cat([above, down[0]], -1), padding=1)
            down.insert(0, bilstm(decoder.upward.lstms[0], decoder.norm(spans))[0])
        return [torch.cat(pair, -1) for pair in zip(up, down, strict=True)]

    assert_layers(decoder, plain)


def test_neighbours_are_merged_by_attention_equations_9_to_11():
    query, key, value = torch.tensor([[0.5, 0.25], [2.0, 3.0], [10.0, 100.0]])[:, :, None, None]
    expected = math.tanh(0.5 * 3.0) * 100 + math.tanh(0.25 * 2.0) * 10
    assert_close(merge_neighbours(query, key, value), torch.tensor([[[expected]]]))


@pytest.mark.parametrize(
    "change", [{}, {"head_and_tail": False}, {"attention_relu": False}, {"layer_norm": False}], ids=str
)
def test_attention_decoder_follows_its_equations_3_to_13(change):
    preset = small(decoder="attention", **change)
    decoder = Pyramid(preset, 0, 4, 3).decoder
    (step,) = decoder.steps

    def project(span):
        span = functional.layer_norm(span, [8]) if preset.layer_norm else span
        projected = [weight @ span for weight in step.query_key_value.weight.chunk(3)]
        return [(each.clamp(min=0) if preset.attention_relu else each).chunk(2) for each in projected]

    def fuse(left, right, head, tail):
        (q1, k1, v1), (q2, k2, v2) = project(left), project(right)
        heads = [torch.tanh(q1[h] @ k2[h]) * v2[h] + torch.tanh(q2[h] @ k1[h]) * v1[h] for h in range(2)]
        ends = [functional.max_pool1d(torch.cat([head, tail])[None], 2)[0]] if preset.head_and_tail else []
        return torch.relu(step.feed_forward(torch.cat([step.join_heads(torch.cat(heads)), *ends])))

    def plain(sentence):
        words, _ = bilstm(decoder.context, sentence)
        layers = [words]
        for layer in range(1, min(3, len(words))):
            below = layers[-1]
            starts = range(len(words) - layer)
            layers.append(torch.stack([fuse(below[i], below[i + 1], words[i], words[i + layer]) for i in starts]))
        return layers

    assert_layers(decoder, plain)


@pytest.mark.parametrize("decoder", ["attention", "basic", "full"])
def test_one_linear_layer_gives_the_logits_of_every_layer(decoder):
    network, vectors, words = Pyramid(small(decoder=decoder), 0, 4, 3).eval(), torch.randn(4, 4), list("abcd")
    _, layers = network.decoder(network.words(vectors, words, packed(4)), packed(4))
    weight, bias = network.classify.parameters()
    assert_close(network(vectors, words, [4])[0], torch.stack([layer @ weight.T + bias for layer in layers], 1))


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(50_000, 4))
    assert_close((dropped == 0).float().mean(0), torch.full([4], 0.3), atol=0.01, rtol=0)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.7])


def test_end_pairs_multiply_a_spans_ends_and_add_its_mean():
    pairs, words = EndPairs(4, depth=3, classes=2), torch.randn(5, 4)
    nn.init.normal_(pairs.lengths)
    first, last, middle = pairs.project(words).chunk(3, -1)
    expected = pairs.classify(first[1] * last[3] + torch.relu(middle[1:4].mean(0) + pairs.lengths[2]))
    assert_close(pairs(words)[1, 2], expected)


@pytest.mark.parametrize(
    ("schedule", "expected"), [("inverse-time", 0.01 / 1.1), ("exponential", 0.01 * 0.9025), ("linear", 0.005)]
)
def test_learning_rate_after_2000_of_4000_steps(schedule, expected):
    optimiser, scheduler = make_optimiser(nn.Linear(1, 1), small(schedule=schedule), steps=4000)
    for _ in range(2000):
        optimiser.step()
        scheduler.step()
    assert (optimiser.param_groups[0]["lr"], optimiser.param_groups[0]["momentum"]) == (pytest.approx(expected), 0.9)
