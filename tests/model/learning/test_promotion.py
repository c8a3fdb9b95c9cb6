from dataclasses import replace

from demo.project import unmark
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.promotion import judge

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
