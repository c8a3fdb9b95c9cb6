import random

import pytest

from pyramid_ner.model.scoring.calibration import Calibration
from pyramid_ner.model.scoring.features import SIDES, signed
from pyramid_ner.model.scoring.fitting import Row, Rows, fit
from pyramid_ner.model.scoring.scorer import prior
from pyramid_ner.model.text.odds import chance


def features(log_odds):
    return {"proposed": 1} | signed("model", log_odds)


def fitted(count, chances):
    """To so many rows for each of the model's log-odds, which are kept with the chance given."""
    rng = random.Random(0)
    rows = [Row(features(at), rng.random() < share) for at, share in chances.items() for _ in range(count)]
    return fit(prior(), [(Rows(rows), 1)])


def test_network_that_has_learned_little_is_trusted_less():
    chances = [chance(Calibration.expected(tokens).log_odds(0.95)) for tokens in (0, 2000, 30_000, 10**7)]
    assert chances == sorted(set(chances)) and chances[1] < 0.7 and chances[-1] == pytest.approx(0.95)


def test_prior_has_each_feature_on_its_side():
    assert prior().weights.keys() == SIDES.keys()
    for name, weight in prior().weights.items():
        least, most = SIDES[name].value
        assert (least or weight) <= weight <= (most or weight), name


@pytest.mark.parametrize("chances", [{0: 0.2, 2: 0.55}, {-1: 0.3, 0: 0.7, 2: 0.98}])
def test_many_rows_decide(chances):
    scorer = fitted(2000, chances)
    assert {at: scorer.chance(features(at)) for at in chances} == pytest.approx(chances, abs=0.03)


def test_few_rows_move_it_little_and_none_not_at_all():
    assert fit(prior(), []) == prior() == fitted(0, {1: 0})
    assert 0 < prior().chance(features(1)) - fitted(2, {1: 0}).chance(features(1)) < 0.1


def test_order_of_the_models_scores_survives_rows_that_contradict_it():
    scorer = fitted(2000, {-2: 1, 3: 0})
    assert 0 < scorer.chance(features(-5)) < scorer.chance(features(0)) < scorer.chance(features(5)) < 1


def test_text_counts_by_its_weight():
    kept, deleted = (Rows([Row(features(0), is_kept)] * 500) for is_kept in (True, False))
    assert fit(prior(), [(kept, 1), (deleted, 0.25)]).chance(features(0)) == pytest.approx(0.8, abs=0.03)
