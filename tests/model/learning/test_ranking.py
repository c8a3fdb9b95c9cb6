import random

import torch

from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.ranking import Uncertainty, joined, measure_uncertainty, rank
from pyramid_ner.model.runtime.cells import SpanProbabilities
from pyramid_ner.model.text.tokens import tokenize


def doubts(text, each):
    return Uncertainty(text, dict.fromkeys(text.split(), each))


def varied(count, each):
    return [doubts(f"a{n} b{n} c{n} d{n}", each(n)) for n in range(count)]


def test_span_that_may_have_been_missed_counts_like_one_that_is_suggested():
    def total(chance):
        cells = torch.tensor([[[1 - chance, chance], [1.0, 0]], [[1.0, 0], [0.5, 0.5]]])  # the last is past the end
        return round(sum(measure_uncertainty(SpanProbabilities("a b", tokenize("a b"), cells)).words.values()), 3)

    assert (total(0.3), total(0.7), total(0), total(1)) == (0.3, 0.3, 0, 0)


def test_word_that_is_in_two_texts_of_a_task_keeps_the_doubt_of_both():
    whole = joined([doubts("rome is", 0.5), doubts("rome was", 0.25), doubts("rome fell", 0)])
    assert whole == ("rome is rome was rome fell", {"rome": 0.75, "is": 0.5, "was": 0.25, "fell": 0})


def test_doubt_is_counted_for_each_word_to_be_read():
    long = Uncertainty("x " * 50, {"x": 2.0})
    assert not any(map(is_held_out, (long.text, "short one")))
    assert rank([long, doubts("short one", 0.2)], 2) == [1, 0]


def test_near_duplicates_do_not_fill_the_queue():
    copies = [doubts(f"one and the same very doubtful sentence number n{n}", 5) for n in range(100)]
    order = rank(copies + varied(100, lambda n: 0.01), 50)
    assert 1 <= sum(index < 100 for index in order) <= 2 and len(set(order)) == 50


def test_every_tenth_task_is_a_held_out_one_chosen_without_regard_to_doubt():
    def top(seed):
        rng = random.Random(seed)
        pool = varied(500, lambda n: rng.random())
        return [pool[index].text for index in rank(pool, 50)]

    assert [place for place, text in enumerate(top(0), 1) if is_held_out(text)] == [10, 20, 30, 40, 50]
    assert top(0)[9::10] == top(1)[9::10] and top(0) != top(1)


def test_small_pool_is_ranked_whole():
    pool = [*varied(30, lambda n: n), *[doubts("", 0)] * 2]
    assert sorted(rank(pool, 50)) == list(range(32))
    assert rank([], 50) == []
