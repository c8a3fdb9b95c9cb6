"""The weights from which Wang et al.'s reference code starts: Glorot and Bengio's, AISTATS 2010, for the most part."""

import math

import torch
from torch import Tensor, nn

from .attention import AdjacentAttention
from .recurrent import FullDecoder
from .words import WordReader

_FORGET_BIAS = 2.0  # one, in each of the two biases that torch adds up


@torch.no_grad()
def start_from_glorot(module: nn.Module) -> None:
    """Draw the weights of a module and of those inside it again. A matrix that holds several is drawn part by part."""
    if isinstance(module, FullDecoder):  # the inverse pyramid's convolution keeps torch's own
        return start_from_glorot(module.upward)
    for child in module.children():
        start_from_glorot(child)
    if isinstance(module, nn.Linear):
        _glorot(module.weight)
        if module.bias is not None:
            module.bias.zero_()
    elif isinstance(module, nn.LSTM):
        for weights in module.parameters():
            if weights.dim() == 2:
                _glorot(weights, parts=4)
            else:  # for the input, forget, cell and output gates
                weights.zero_().chunk(4)[1].fill_(_FORGET_BIAS / 2)
    elif isinstance(module, AdjacentAttention):
        _glorot(module.query_key_value.weight, parts=3)
    elif isinstance(module, WordReader):
        if module.spelling is not None:
            _unit_length(module.spelling.embed.weight)
        if module.unknown is not None:
            _unit_length(module.unknown)


def _glorot(weights: Tensor, parts: int = 1) -> None:
    for part in weights.chunk(parts):
        nn.init.xavier_uniform_(part)


def _unit_length(vectors: Tensor) -> None:
    """Uniform, so that each vector's squared length is one on average."""
    bound = math.sqrt(3 / vectors.shape[-1])
    vectors.uniform_(-bound, bound)
