from dataclasses import replace

from pyramid_ner.model.learning import vote
from pyramid_ner.model.learning.consensus import Decisions, consensus
from pyramid_ner.model.learning.documents import Mended, TrainingDocument
from pyramid_ner.model.learning.promotion import judge_details
from pyramid_ner.model.learning.vote import Ballot, agreement
from pyramid_ner.model.learning.weights import to_learn
from pyramid_ner.model.scoring.features import of_a_detail
from pyramid_ner.model.scoring.fitting import Row, Rows, fit
from pyramid_ner.model.scoring.scorer import prior
from pyramid_ner.model.text.decisions import Ruling
from tests import clinic, corpus

LINE = "{D Rome} gave {E rose}."


def annotated(notes="", line=LINE, **fields):
    return replace(clinic.read(f"{line} | {notes}"), **fields)


CAUSES, TREATS, PLAIN = (
    annotated("1 causes 2, 2 polarity=present"),
    annotated("1 treats 2, 2 polarity=negated"),
    annotated(),
)


def merge(documents):
    return vote.merge([Ballot(str(index), each) for index, each in enumerate(documents)])


def test_majority_decides_a_detail_and_a_tie_gives_one_reading_in_any_order():
    assert merge([CAUSES, CAUSES, TREATS]) == CAUSES
    assert merge([CAUSES, PLAIN, PLAIN]) == PLAIN
    assert (tied := merge([TREATS, CAUSES])) == merge([CAUSES, TREATS])
    assert len(tied.relations) == len(tied.attributes) == 1


def test_only_those_who_marked_its_spans_and_were_asked_vote_on_a_detail():
    without_drug = annotated("1 polarity=present", "Rome gave {E rose}.")
    assert merge([PLAIN, CAUSES, without_drug]) == CAUSES
    assert merge([CAUSES, without_drug, without_drug]) == without_drug
    assert (
        merge([CAUSES, annotated(unasked=frozenset({"relation: causes", "attribute: polarity = present"}))]) == CAUSES
    )


def test_single_choice_keeps_one_value_when_a_value_was_added_between_two_annotations():
    earlier = annotated("2 polarity=present", unasked=frozenset({"attribute: polarity = negated"}))
    assert len(merge([annotated("2 polarity=negated"), earlier]).attributes) == 1


def test_span_marked_with_a_space_still_agrees_and_keeps_its_details():
    spaced = annotated("1 causes 2, 2 polarity=present", "{D Rome }gave {E rose}.")
    assert merge([PLAIN, spaced, CAUSES]) == CAUSES
    scores = agreement([spaced, annotated("1 causes 2")])
    assert {name: score.f1 for name, score in scores.items()} == {
        "Drug": 1,
        "Effect": 1,
        "relation: causes": 1,
        "attribute: polarity = present": 0,
    }


def test_digest_changes_with_details_and_is_the_releases_without_them():
    digests = [
        each.digest
        for each in corpus.for_training([PLAIN, CAUSES, TREATS, annotated("2 causes 1, 2 polarity=present")])
    ]
    assert len(set(digests)) == 4 and digests[0] == "e1bb2538"


def test_candidate_that_is_clearly_worse_on_relations_is_rejected():
    gold, no_relation = [CAUSES] * 30, annotated("2 polarity=present")
    verdict = judge_details(gold, gold, [no_relation] * 15 + gold[15:])
    assert verdict.decision == "rejected" and "on relations" in verdict.reason
    assert judge_details(gold, gold, [no_relation, *gold[1:]]) is None
    assert judge_details(gold[:10], gold[:10], [PLAIN] * 10) is None  # too few to tell


def test_kind_that_costs_edits_is_not_suggested():
    features = {each.kind: of_a_detail(replace(each, score=0.8)) for each in CAUSES.details}
    rows = Rows(Row(own, is_kept=kind.startswith("attribute")) for kind, own in features.items())
    scorer = fit(prior(), [(rows, 1)] * 10)
    assert all(prior().chance(own) > 0.5 for own in features.values())
    assert [kind for kind, own in features.items() if scorer.chance(own) > 0.5] == ["attribute: polarity = present"]


def test_span_that_the_review_changed_is_not_taught_as_having_no_details():
    suspect, (drug, effect) = TrainingDocument(**vars(CAUSES), key="1/text", weight=0.5), CAUSES.spans

    def unasked(*spans):
        return next(to_learn([suspect], {suspect.key: Mended(suspect.digest, spans)})).unasked

    assert unasked(drug, effect) == unasked(effect) == set()
    assert unasked(drug, replace(effect, start=effect.start - 5)) == {each.kind for each in CAUSES.details}


def test_outvoted_span_that_is_accepted_brings_its_details():
    without = annotated("1 polarity=present", "Rome gave {E rose}.")
    ballots, drug = [*map(Ballot, "abc", [CAUSES, without, without])], CAUSES.spans[0]
    accepted = Decisions(places=[Ruling(drug.start, drug.end, frozenset([drug]), drug)])
    assert consensus(ballots, vote.USUAL, accepted).document.relations == CAUSES.relations != ()
