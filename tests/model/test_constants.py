"""The relations between the loop's numbers that their comments state."""

from pyramid_ner.model import constants as c


def test_all_that_a_round_takes_in_has_been_checked_for_random_labels():
    assert 2 * c.NEW_WORDS < c.CHECKED_WORDS


def test_new_queue_is_not_low_already():
    assert c.QUEUE_TASKS > c.LOW_QUEUE_TASKS
