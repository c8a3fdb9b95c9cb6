from itertools import chain

import pytest

from demo.project import unmark
from pyramid_ner.model.scoring.calibration import Calibration
from pyramid_ner.model.scoring.decoder import Decoder, Overlaps
from pyramid_ner.model.scoring.features import of_the_model
from pyramid_ner.model.scoring.nesting import Nesting, pairs_in
from pyramid_ner.model.scoring.scorer import prior
from pyramid_ner.model.text import Span

FLAT, NESTED = "{O Acme} is in {P Rome}.", "The {O Bank of {P Rome}}."
OUTER, INNER = Span(0, 12, "Organisation", 0.99), Span(8, 12, "Place", 0.9)


def seen(*lines):
    return Nesting(chain.from_iterable(pairs_in(unmark(line).spans) for line in lines))


def chosen(nesting, *spans, threshold=0.5, policy="as-seen", crossing=False):
    overlaps = Overlaps.under(policy, nesting, crossing)
    scored = prior().score(of_the_model("Bank of Rome Council", spans, Calibration.expected(10**7)), overlaps)
    return Decoder(overlaps, threshold).choose(each.span for each in scored)


def test_flat_annotations_leave_only_the_better_of_two_however_sure_both_are_and_however_low_the_threshold():
    assert chosen(seen(FLAT), OUTER, INNER, threshold=0.001) == [OUTER]
    assert chosen(seen(FLAT), OUTER, sure := Span(8, 12, "Place", 1.0)) == [sure]
    assert chosen(seen(FLAT), Span(0, 12, "Organisation"), sure) == [OUTER]  # the longer of equals


def test_rare_nesting_takes_a_higher_score_than_common_nesting():
    common, rare = seen(FLAT, NESTED), seen(*[FLAT] * 500, NESTED)
    doubtful = Span(8, 12, "Place", 0.55)
    assert chosen(common, OUTER, doubtful) == [OUTER, INNER] and chosen(rare, OUTER, doubtful) == [OUTER]
    assert chosen(rare, OUTER, INNER) == [OUTER, INNER]


def test_span_inside_a_likelier_one_is_doubted_only_if_it_has_the_same_label():
    nesting = seen(NESTED, "The {O Bank of {O Rome}}.")
    assert chosen(nesting, OUTER, Span(8, 12, "Place", 0.7)) == [OUTER, INNER]
    assert chosen(nesting, OUTER, Span(8, 12, "Organisation", 0.7)) == [OUTER]


def test_labels_nest_the_way_round_that_they_were_annotated():
    nesting = seen(*[FLAT, NESTED] * 200)
    assert nesting.rarity(OUTER, INNER) == 0 < nesting.rarity(Span(0, 12, "Place"), Span(8, 12, "Organisation"))


@pytest.mark.parametrize(
    ("lines", "policy", "count"), [((), "as-seen", 2), ([FLAT], "always", 2), ([NESTED], "never", 1)]
)
def test_nothing_seen_allows_all_and_a_setting_overrules_what_was(lines, policy, count):
    assert len(chosen(seen(*lines), OUTER, INNER, policy=policy)) == count


def test_spans_cross_only_where_that_is_allowed():
    across = Span(8, 20, "Organisation", 0.95)
    assert chosen(seen(NESTED), OUTER, across, threshold=0.001) == [OUTER]
    assert chosen(seen(NESTED), OUTER, across, crossing=True) == [OUTER, across]
    assert chosen(seen(NESTED), OUTER, across, crossing=True, policy="never") == [OUTER]


def test_label_may_have_a_threshold_of_its_own():
    assert Decoder(threshold=0.95, thresholds={"Place": 0.5}).choose([OUTER, INNER]) == [OUTER, INNER]
    assert Decoder(threshold=0.5, thresholds={"Place": 0.95}).choose([OUTER, INNER]) == [OUTER]


def test_renamed_labels_keep_their_counts():
    renamed = Nesting.from_rows(seen(FLAT, NESTED).rows(), {"Organisation": "Firm", "Place": "Town"}.get)
    assert renamed == {("Firm", ""): 2, ("Town", ""): 2, ("Firm", "Town"): 1}
