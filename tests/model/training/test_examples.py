import random

import torch

from pyramid_ner.model.runtime.cells import OUTSIDE, GoldCells, SpanClass
from pyramid_ner.model.runtime.windows import Window
from pyramid_ner.model.training.examples import IGNORED, Example, Mark, Swapper, make_examples


def window(letters, left_margin=0, segment=None):
    vectors = torch.tensor([[ord(letter)] for letter in letters])
    return Window(vectors, list(letters), left_margin, segment or range(len(letters)))


def test_window_is_taught_the_cells_that_start_in_its_segment():
    tag = SpanClass(("A",))
    gold = GoldCells(cells={(9, 1): tag, (11, 1): tag}, unsure={(10, 0)})
    (example,) = make_examples(gold, [OUTSIDE, tag], [window("abcd", left_margin=1, segment=range(10, 12))])
    assert example.targets(3).tolist() == [[IGNORED, 0, 0], [0, 1, IGNORED]]
    assert example.edges([OUTSIDE, tag]).tolist() == [[0, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 1]]


def test_swap_brings_an_entity_with_its_vectors_and_inner_spans():
    donor = Example(window("xAAAx"), [Mark(1, 4, 1), Mark(1, 2, IGNORED)])
    example = Example(window("mBxCm", left_margin=1, segment=range(5, 8)), [Mark(1, 2, 2), Mark(3, 4, 3)])
    swapped = Swapper([donor], depth=4, share=1, rng=random.Random(0))(example)
    assert "".join(swapped.window.words) == "".join(map(chr, swapped.window.vectors[:, 0])) == "mAAAxAAAm"
    assert swapped.marks == [Mark(1, 4, 1), Mark(1, 2, IGNORED), Mark(5, 8, 1), Mark(5, 6, IGNORED)]
    assert swapped.window.own == slice(1, 8)


def test_swap_leaves_crossing_long_and_unfinished_spans_alone():
    marks = [Mark(0, 2, 1), Mark(1, 3, 1), Mark(3, 6, 1), Mark(4, 5, 1), Mark(6, 8, 1)]
    example = Example(window("abcdefgh", segment=range(7)), marks)
    assert Swapper([Example(window("Z"), [Mark(0, 1, 1)])], depth=3, share=1, rng=random.Random(0))(example) is example
