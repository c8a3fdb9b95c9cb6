from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from demo.project import unmark
from pyramid_ner.model.learning.edits import Edits, count_edits
from pyramid_ner.model.learning.vote import agreement, merge
from pyramid_ner.model.text.spans import Span

NESTED, OUTER, INNER = map(unmark, ["{O Bank of {P Rome}}", "{O Bank of Rome}", "Bank of {P Rome}"])


def test_each_span_is_voted_on_by_itself():
    assert merge([NESTED, OUTER, INNER]) == NESTED
    assert merge([OUTER, OUTER, INNER]) == OUTER


def test_last_annotator_breaks_a_tie():
    assert merge([OUTER, INNER]) == INNER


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
