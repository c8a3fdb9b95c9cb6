"""The relations between the loop's numbers that their comments state."""

from pyramid_ner.model import constants as c
from pyramid_ner.model.suggest.combine import DecisionRule


def test_every_threshold_lies_between_the_lowest_score_and_a_corrections():
    assert min(c.THRESHOLDS_TRIED) > c.LOWEST_SCORE and max(c.THRESHOLDS_TRIED) <= c.SCORE_OF_A_CORRECTION


def test_without_a_model_one_mark_is_suggested_and_two_deletions_outweigh_all_earlier_marks():
    weights = [c.MEMORY_DECAY**age for age in range(c.MEMORY_TEXTS_PER_PHRASE)]
    after_deletions = (c.SCORE_WITHOUT_MODEL + sum(weights[2:])) / (1 + sum(weights))
    assert after_deletions < DecisionRule().threshold <= (c.SCORE_WITHOUT_MODEL + 1) / 2


def test_all_that_a_round_takes_in_has_been_checked_for_random_labels():
    assert 2 * c.NEW_WORDS < c.CHECKED_WORDS


def test_new_queue_is_not_low_already():
    assert min(c.QUEUE_TASKS) > c.LOW_QUEUE_TASKS
