from dataclasses import replace
from itertools import pairwise

from demo.project import unmark
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.promotion import against_best, compare, judge

DOCUMENT = unmark("{P a} {P b} {P c} {O d}")
GOLD = list(DOCUMENT.spans)
PLACES, ORGANISATION = GOLD[:3], GOLD[3:]


def test_a_tenth_is_held_out_whatever_the_spacing():
    texts = [f"text {number}" for number in range(5000)]
    assert 450 < sum(map(is_held_out, texts)) < 550
    assert all(is_held_out(text) == is_held_out(f" {text}\r\n") for text in texts)


def test_clearly_worse_candidate_is_rejected_and_a_slightly_worse_one_is_not():
    assert judge([DOCUMENT] * 30, [GOLD] * 30, [[]] * 10 + [GOLD] * 20).decision == "rejected"
    assert judge([DOCUMENT] * 30, [[]] * 2 + [GOLD] * 28, [GOLD] * 27 + [[]] * 3).decision == "promoted"
    assert judge([DOCUMENT] * 30, [GOLD] * 30, [GOLD] * 30).decision == "promoted"


def test_candidate_that_is_better_overall_but_loses_a_label_is_rejected():
    verdict = judge([DOCUMENT] * 30, [ORGANISATION] * 30, [PLACES] * 30)
    assert verdict.decision == "rejected" and "on Organisation" in verdict.reason
    assert judge([DOCUMENT] * 15, [ORGANISATION] * 15, [PLACES] * 15).decision == "promoted"  # too few of them


def test_under_fifty_spans_it_is_unjudged():
    assert judge([DOCUMENT] * 12, [GOLD] * 12, [[]] * 12).decision == "unjudged"


def test_new_label_is_no_error_in_texts_from_before_it():
    early = replace(DOCUMENT, spans=tuple(PLACES), unknown=frozenset({"Organisation"}))
    assert judge([early] * 30, [PLACES] * 30, [GOLD] * 30).decision == "promoted"


def test_one_miss_in_one_long_document_is_not_clearly_worse():
    long = unmark("Some words about {P a} and {O b}. " * 200)
    gold = list(long.spans)
    assert judge([long], [gold], [gold[1:]]).decision == "promoted"
    assert judge([long], [gold], [gold[100:]]).decision == "rejected"


def test_candidate_that_gives_up_f1_to_save_more_edits_is_not_worse():
    wrong = [replace(span, label="Event") for span in PLACES]
    eager, choosy = [GOLD + wrong] * 30, [GOLD[2:]] * 30  # F1 0.73 and 25% saved, against 0.67 and 50%
    assert compare([DOCUMENT] * 30, eager, choosy)[None][2:] == (0,)


def test_slow_decline_is_caught_against_the_best_version():
    steps = [[[]] * missed + [GOLD] * (40 - missed) for missed in range(0, 12, 2)]
    assert {judge([DOCUMENT] * 40, *pair).decision for pair in pairwise(steps)} == {"promoted"}
    assert against_best([DOCUMENT] * 40, [False] * 40, steps[0], steps[1]) == (None, False)
    assert against_best([DOCUMENT] * 40, [False] * 40, steps[1], steps[0]) == (None, True)
    verdict, is_best = against_best([DOCUMENT] * 40, [False] * 40, steps[0], steps[-1])
    assert (verdict.decision, is_best) == ("rejected", False) and "the best earlier version" in verdict.reason


def test_candidate_that_follows_new_guidelines_is_no_decline():
    now = replace(DOCUMENT, spans=tuple(replace(span, label="Event") for span in GOLD))
    held_out, later = [DOCUMENT] * 30 + [now] * 10, [False] * 30 + [True] * 10
    assert against_best(held_out, later, [GOLD] * 40, [now.spans] * 40) == (None, True)
