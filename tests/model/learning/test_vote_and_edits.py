import random
from dataclasses import replace
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from demo.project import unmark
from pyramid_ner.model.learning import vote
from pyramid_ner.model.learning.edits import Edits, count_edits
from pyramid_ner.model.learning.rates import estimate
from pyramid_ner.model.learning.vote import Ballot, Poll, Rates, agreement
from pyramid_ner.model.text import Span, evaluate
from tests import corpus

NESTED, OUTER, INNER = map(unmark, ["{O Bank of {P Rome}}", "{O Bank of Rome}", "Bank of {P Rome}"])


def merge(documents, *others):
    return vote.merge([Ballot(str(index), each) for index, each in enumerate(documents)], *others)


def test_each_span_is_voted_on_by_itself():
    assert merge([NESTED, OUTER, INNER]) == NESTED
    assert merge([OUTER, OUTER, NESTED]) == OUTER


def test_of_two_annotators_one_keeps_a_span_and_of_three_one_does_not():
    blank = unmark("Bank of Rome")
    assert merge([INNER, blank]) == merge([blank, INNER]) == INNER
    assert merge([blank, INNER, blank]) == blank


def test_rival_readings_give_one_of_them_in_any_order_and_never_nothing():
    rivals = [OUTER, INNER, unmark("Bank of {O Rome}")]
    (outcome,) = {merge(each) for each in permutations(rivals)}
    assert outcome in rivals
    assert merge([OUTER, INNER], Rates(model=1), {OUTER.spans[0]: -9, INNER.spans[0]: -8}) == INNER


def test_model_votes_only_where_people_differ():
    against, blank = (Rates(model=1), {INNER.spans[0]: -20, OUTER.spans[0]: 20}), unmark("Bank of Rome")
    assert merge([INNER], *against) == merge([INNER, INNER], *against) == INNER
    assert merge([INNER, blank], *against) == blank


def test_rates_tell_who_misses_and_who_invents_and_then_beat_a_majority():
    rng, polls, right = random.Random(0), [], corpus.many(150)
    for each in right:
        lazy = [replace(each, spans=tuple(s for s in each.spans if rng.random() < 0.4)) for _ in range(3)]
        wild = replace(each, spans=(*each.spans, Span(0, 2, "Event"))[: len(each.spans) + (rng.random() < 0.6)])
        polls.append(Poll([*map(Ballot, ["careful", "wild", "lazy 1", "lazy 2", "lazy 3"], [each, wild, *lazy])]))
    rates = estimate(polls)
    assert rates == estimate(Poll(each.ballots[::-1]) for each in polls)
    assert rates.people["lazy 1"][0] > 0.5 and rates.people["careful"][0] < 0.15
    assert rates.people["wild"][1] > 2 * rates.people["careful"][1]
    assert evaluate(right, [each.merged(rates).spans for each in polls]).f1 > 0.99


def test_nobody_votes_on_a_label_that_they_did_not_have():
    early = replace(OUTER, unknown=frozenset({"Place"}))
    assert merge([NESTED, early, early]) == NESTED
    assert merge([early, early]).unknown == {"Place"}
    assert list(agreement([early, NESTED])) == ["Organisation"]


def test_same_spans_in_another_order_or_with_a_space_agree_fully():
    other = unmark("{O Bank of{P  Rome}}")
    scores = agreement([NESTED, replace(other, spans=other.spans[::-1])])
    assert {label: score.f1 for label, score in scores.items()} == {"Organisation": 1, "Place": 1}


def test_agreement_is_by_label():
    assert {label: score.f1 for label, score in agreement([NESTED, OUTER]).items()} == {"Organisation": 1, "Place": 0}


def test_edits_are_the_deletions_and_additions():
    suggested = unmark("{P a} {P b} {P c} d {P e} f {P g}").spans
    submitted = unmark("{P a} {O b} {P c d} e {O f} {P g}").spans
    labels = count_edits(suggested, submitted)
    assert labels == {"Place": Edits(accepted=2, moved=1, deleted=1), "Organisation": Edits(relabelled=1, added=1)}
    total = sum(labels.values(), Edits())
    assert (total.edits, total.spans, total.saved) == (len(set(suggested) ^ set(submitted)), 5, 1 - 6 / 5)
    assert Edits(deleted=1).saved is None


_SPANS = st.sets(
    st.builds(
        lambda at, length, label: Span(at, at + length, label),
        st.integers(0, 12),
        st.integers(1, 6),
        st.sampled_from("AB"),
    ),
    max_size=10,
)


@given(_SPANS, _SPANS)
def test_each_new_span_is_paired_with_the_first_old_one_that_fits(before, after):
    gone, come, counts = sorted(before - after), sorted(after - before), []
    for fits in (
        lambda old, new: (old.start, old.end) == (new.start, new.end),
        lambda old, new: old.label == new.label and old.start < new.end and new.start < old.end,
    ):
        counts.append(0)
        for new in list(come):
            if old := next((old for old in gone if fits(old, new)), None):
                gone.remove(old), come.remove(new)
                counts[-1] += 1
    assert sum(count_edits(before, after).values(), Edits()) == Edits(
        len(before & after), *counts, len(gone), len(come)
    )
