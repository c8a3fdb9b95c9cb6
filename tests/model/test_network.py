import math

import torch
from torch import nn

from pyramid_ner.model.network import BiLSTM, Pyramid, merge_neighbours


def test_neighbours_are_merged_by_equations_9_to_11():
    query, key, value = torch.tensor([[0.5, 0.25], [2.0, 3.0], [10.0, 100.0]])[:, :, None, None]
    expected = math.tanh(0.5 * 3.0) * 100 + math.tanh(0.25 * 2.0) * 10
    torch.testing.assert_close(merge_neighbours(query, key, value), torch.tensor([[[expected]]]))


def test_bilstm_equals_torchs_own_on_each_sequence():
    ours, theirs = BiLSTM(6), nn.LSTM(6, 3, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | backwards)
    tokens = torch.randn(8, 6)
    expected = torch.cat([theirs(sequence)[0] for sequence in tokens.split([2, 5, 1])])
    torch.testing.assert_close(ours(tokens, [2, 5, 1]), expected)


def test_span_of_three_tokens_follows_equations_4_to_13(preset):
    """Written out span by span and head by head, as the paper has it."""
    network = Pyramid(preset, 7, 3).eval()
    step, vectors = network.step, torch.randn(3, 7)
    words = network.context(network.reduce(vectors), [3])
    weights = step.query_key_value.weight.chunk(3)

    def fuse(left, right, head, tail):
        (q1, k1, v1), (q2, k2, v2) = (
            [torch.relu(weight @ step.norm(span)).chunk(preset.heads) for weight in weights] for span in (left, right)
        )
        heads = [torch.tanh(q1[h] @ k2[h]) * v2[h] + torch.tanh(q2[h] @ k1[h]) * v1[h] for h in range(preset.heads)]
        ends = nn.functional.max_pool1d(torch.cat([head, tail])[None], 2)[0]
        return torch.relu(step.feed_forward(torch.cat([step.join_heads(torch.cat(heads)), ends])))

    a, b, c = words
    expected = network.classify(fuse(fuse(a, b, a, b), fuse(b, c, b, c), a, c))
    torch.testing.assert_close(network(vectors, [3])[0, 2], expected)


def test_every_parameter_gets_a_gradient(preset):
    network = Pyramid(preset, 7, 3)
    network(torch.randn(9, 7), [4, 5]).square().sum().backward()
    assert [name for name, weight in network.named_parameters() if not weight.grad.any()] == []
