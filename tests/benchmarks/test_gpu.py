"""The comparison of two devices. The loop itself takes minutes, and is left to `make bench-gpu`."""

import pytest
import torch

from benchmarks import gpu
from tests import corpus

UNSEEN = corpus.documents()
RIGHT = [list(each.spans) for each in UNSEEN]
NOTHING = [[] for _ in UNSEEN]


def compared(on_gpu, on_cpu):
    return gpu.compare("cuda", gpu.Outcome({"A retrain": 0.5}, on_gpu), gpu.Outcome({"A retrain": 2}, on_cpu), UNSEEN)


def test_times_are_side_by_side_and_a_few_other_spans_are_allowed():
    report, alike = compared([[], *RIGHT[1:]], RIGHT)
    assert alike and "| A retrain | 500 ms | 2.0 s | 0.25 |" in report


@pytest.mark.parametrize(("on_gpu", "on_cpu"), [([each[::2] for each in RIGHT], RIGHT), (NOTHING, NOTHING)])
def test_suggestions_that_differ_or_are_empty_fail(on_gpu, on_cpu):
    report, alike = compared(on_gpu, on_cpu)
    assert not alike and "The suggestions differ" in report


def test_without_cuda_it_says_so_and_what_to_try(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("sys.argv", ["gpu"])
    with pytest.raises(SystemExit, match=r"finds no CUDA device.*--device cpu"):
        gpu.main()
