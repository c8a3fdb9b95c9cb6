from itertools import chain

import pytest

from demo.project import unmark
from pyramid_ner.model.text import Nesting, Span, pairs_in

FLAT, NESTED = "{O Acme} is in {P Rome}.", "The {O Bank of {P Rome}}."
OUTER, INNER = Span(0, 12, "Organisation", 0.9), Span(8, 12, "Place", 0.8)


def seen(*lines):
    return Nesting(chain.from_iterable(pairs_in(unmark(line).spans) for line in lines))


def chosen(nesting, *spans, met=()):
    return nesting.choose(spans, lambda span: span.score >= 0.5, met)


def test_flat_annotations_leave_only_the_better_of_two_however_sure_both_are():
    assert chosen(seen(FLAT), OUTER, INNER) == [OUTER]
    assert chosen(seen(FLAT), OUTER, sure := Span(8, 12, "Place", 1.0)) == [sure]
    assert chosen(seen(FLAT), Span(0, 12, "Organisation"), sure, met={sure}) == [OUTER]  # the longer of equals


def test_one_range_gets_two_labels_only_if_an_annotation_has_such():
    both = Span(8, 12, "Organisation", 0.9), INNER
    assert chosen(seen(FLAT), *both) == [both[0]]
    assert chosen(Nesting(pairs_in(both)), *both) == list(both)


def test_common_nesting_costs_nothing_and_rare_nesting_takes_a_higher_score():
    assert [span.score for span in chosen(seen(FLAT, NESTED), OUTER, INNER)] == [0.9, 0.8]
    rare = seen(*[FLAT] * 200, NESTED)
    assert chosen(rare, OUTER, INNER) == [OUTER]
    _, kept = chosen(rare, Span(0, 12, "Organisation", 0.999), Span(8, 12, "Place", 0.99))
    assert 0.5 < kept.score < 0.9


def test_phrase_that_annotators_have_marked_needs_one_example_of_its_nesting():
    assert chosen(seen(*[FLAT] * 200, NESTED), OUTER, INNER, met={INNER}) == [OUTER, INNER]


def test_labels_nest_the_way_round_that_they_were_annotated():
    reverse = Span(0, 12, "Place", 0.9), Span(8, 12, "Organisation", 0.6)
    assert chosen(seen(*[FLAT, NESTED] * 200), *reverse) == [reverse[0]]


@pytest.mark.parametrize(
    ("lines", "policy", "count"), [((), "as-seen", 2), ([FLAT], "always", 2), ([NESTED], "never", 1)]
)
def test_nothing_seen_allows_all_and_a_setting_overrules_what_was(lines, policy, count):
    assert len(chosen(seen(*lines).under(policy), OUTER, INNER)) == count


def test_renamed_labels_keep_their_counts():
    renamed = Nesting.from_rows(seen(FLAT, NESTED).rows(), {"Organisation": "Firm", "Place": "Town"}.get)
    assert renamed == {("Firm", ""): 2, ("Town", ""): 2, ("Firm", "Town"): 1}
