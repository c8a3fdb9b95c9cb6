import random

import pytest

from pyramid_ner.model.text import Calibration, Document, Span


def trial(count, chances, unknown=frozenset()):
    """Texts with one found span each, which is right with the chance that `chances` has for its score."""
    rng, found = random.Random(0), [[Span(0, 4, "Place", score)] for score in chances] * count
    gold = [tuple(spans) * (rng.random() < chances[spans[0].score]) for spans in found]
    return [Document("Rome", spans, unknown) for spans in gold], found


def test_network_that_has_learned_little_is_trusted_less():
    chances = [Calibration.expected(tokens).chance(0.95) for tokens in (0, 2000, 30_000, 10**7)]
    assert chances == sorted(set(chances)) and chances[1] < 0.7 and chances[-1] == pytest.approx(0.95)


@pytest.mark.parametrize("chances", [{0.5: 0.2, 0.99: 0.55}, {0.5: 0.7, 0.99: 0.98}])
def test_many_held_out_spans_decide(chances):
    fitted = Calibration.expected(5000).fitted(*trial(2000, chances))
    assert {score: fitted.chance(score) for score in chances} == pytest.approx(chances, abs=0.03)


def test_few_held_out_spans_move_it_little_and_none_not_at_all():
    expected = Calibration.expected(5000)
    assert expected.fitted([], []) == expected == expected.fitted(*trial(50, {0.9: 0}, frozenset({"Place"})))
    assert 0 < expected.chance(0.9) - expected.fitted(*trial(2, {0.9: 0})).chance(0.9) < 0.1


def test_order_of_scores_survives_held_out_spans_that_contradict_it():
    fitted = Calibration.expected(5000).fitted(*trial(2000, {0.2: 1, 0.99: 0}))
    assert 0 < fitted.chance(0) < fitted.chance(0.5) < fitted.chance(1) < 1
    assert fitted.score(fitted.chance(0.8)) == pytest.approx(0.8)
