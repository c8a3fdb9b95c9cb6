"""A second score for each span, made from its tokens without the pyramid's layers. It is in neither paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BIAS_SPEED = 5.0  # the optimiser moves all weights at one pace, and these have further to go


class EndPairs(nn.Module):
    """Scores a span by the product of its first and last tokens, the mean of all its tokens, and its length.

    The product lets the two ends agree on a label.
    """

    def __init__(self, width: int, depth: int, classes: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.lengths = nn.Parameter(torch.zeros(depth, width))
        self.classify = nn.Linear(width, classes)
        self.length_bias = nn.Parameter(torch.zeros(depth * classes))

    def forward(self, words: Tensor) -> Tensor:
        # (tokens, width) -> (tokens, depth, classes)
        depth, count = len(self.lengths), len(words)
        first, last, middle = functional.pad(self.project(words), (0, 0, 0, depth - 1)).chunk(3, -1)
        layers, total = [], torch.zeros_like(first[:count])
        for layer, length in enumerate(self.lengths):
            total = total + middle[layer : layer + count]
            inside = torch.relu(torch.add(length, total, alpha=1 / (layer + 1)))
            layers.append(torch.addcmul(inside, first[:count], last[layer : layer + count]))
        return self.classify(torch.stack(layers)).transpose(0, 1) + _BIAS_SPEED * self.length_bias.view(depth, -1)
