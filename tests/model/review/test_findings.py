"""A finding's chance, and one finding for one place. The readings are made up, so nothing is trained."""

import random
from dataclasses import replace

import pytest

from benchmarks.spoiling import team_work
from demo.project import unmark
from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation, Reading
from pyramid_ner.model.review.assessment import assess
from pyramid_ner.model.review.findings import finding_id
from pyramid_ner.model.text import Span
from tests import corpus

TRUTH = corpus.many(100)
RIGHT, MISSED = unmark("We saw {P Upper Vell} at night."), unmark("We saw Upper Vell at night.")
UPPER_VELL, VELL = Span(7, 17, "Place", 0.999), Span(13, 17, "Place", 0.99)


def text_of(task, merged, *work):
    annotations = [Annotation(f"{task} {who}", who, given) for who, given in work]
    return AnnotatedText(task, TrainingDocument(**vars(merged), key=str(task)), annotations)


def project(shares):
    """The texts of a team that spoils so much, and the readings of a model that is always right."""
    texts, readings = [], {}
    for task, (right, (who, given)) in enumerate(zip(TRUTH, team_work(TRUTH, shares), strict=True)):
        texts.append(text_of(task, given, (who, given)))
        spans = [replace(span, score=0.999 if span in right.spans else 1e-6) for span in {*right.spans, *given.spans}]
        readings[str(task)] = Reading("", spans)
    return texts, readings


def reviewed(text, spans=(UPPER_VELL,), shares=(0.2, 0.2), verdicts=()):
    """The review of a project with one more text, and that text's findings."""
    texts, readings = project(shares)
    review = assess([*texts, text], readings | {text.key: Reading("", list(spans))}, verdicts=dict(verdicts))
    return review, [each for each in review.findings if each["key"] == text.key]


def chance_of(*work, **options):
    findings = reviewed(text_of("new", MISSED, *((who, MISSED) for who in work)), **options)[1]
    return findings[0]["score"] if findings else 0


def likely_errors(review, who):
    return next(sum(each["errors"].values()) for each in review.annotators if each["id"] == who)


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_chances_add_up_to_about_a_lone_annotators_errors(share):
    texts, readings = project([share])
    errors = sum(len(set(right.spans) - set(text.merged.spans)) for right, text in zip(TRUTH, texts, strict=True))
    assert sum(each["score"] for each in assess(texts, readings).findings) == pytest.approx(errors, rel=0.3)


def test_models_own_errors_are_not_taken_for_a_careful_annotators():
    texts, readings = project([0])
    for text, (_, found) in zip(texts, team_work(TRUTH, [0.3]), strict=True):
        spans = {*found.spans, *text.merged.spans}
        readings[text.key] = Reading("", [replace(s, score=0.99 if s in found.spans else 0.001) for s in spans])
    assert [each for each in assess(texts, readings).findings if each["score"] > 0.5] == []


def test_chance_goes_by_the_annotator_and_by_the_most_careful_of_several():
    careful, careless, newcomer, both = (chance_of(*work, shares=[0, 0.4]) for work in ([1], [2], [3], [2, 1]))
    assert careful < newcomer < careless and both == pytest.approx(careful, abs=0.02)


def test_verdicts_on_other_findings_move_the_chance():
    ids = [each["id"] for each in assess(*project([0.1])).findings]
    accepted, dismissed = (chance_of(1, shares=[0.1], verdicts=dict.fromkeys(ids, real)) for real in (True, False))
    assert dismissed < 0.5 < chance_of(1, shares=[0.1]) <= accepted


@pytest.mark.parametrize("is_error", [True, False])
@pytest.mark.parametrize("judged", [UPPER_VELL, VELL])
@pytest.mark.parametrize("by", [0, 1])
def test_one_place_is_one_finding_and_a_verdict_brings_up_no_twin(is_error, judged, by):
    text = text_of("new", MISSED, (1, MISSED), (2, MISSED))
    assert len(reviewed(text, [VELL])[1]) == 1
    assert [(each["start"], each["end"]) for each in reviewed(text, [UPPER_VELL, VELL])[1]] == [(7, 17)]
    verdicts = {finding_id(text, text.annotations[by], judged): is_error}
    assert reviewed(text, [UPPER_VELL, VELL], verdicts=verdicts)[1] == []


def test_entity_inside_one_of_another_label_is_a_place_of_its_own():
    nested = [replace(UPPER_VELL, label="Organisation"), VELL]
    assert len(reviewed(text_of("new", MISSED, (1, MISSED)), nested)[1]) == 2


def test_error_that_the_vote_has_overruled_is_not_listed_but_counts_in_the_record():
    review, findings = reviewed(text_of("new", RIGHT, (1, RIGHT), (2, RIGHT), (3, MISSED)))
    assert (findings, likely_errors(review, 3)) == ([], 1)


def test_accepted_finding_counts_as_an_error_however_weak_the_evidence():
    text, faint = text_of("new", RIGHT, (3, MISSED)), [replace(UPPER_VELL, score=0.02)]
    review, findings = reviewed(text, faint, verdicts={finding_id(text, text.annotations[0], UPPER_VELL): True})
    assert (findings, likely_errors(review, 3), likely_errors(reviewed(text, faint)[0], 3)) == ([], 1, 0)


def test_model_whose_scores_say_nothing_lists_nothing_and_the_lead_is_told():
    (texts, readings), rng = project([0]), random.Random(0)
    assert assess(texts, readings).summary({}, None)["caution"] is None
    guessed = {}
    for text in texts:
        spans = [*text.merged.spans, *(Span(at, at + 1, "Place") for at in (0, len(text.merged.text) - 1))]
        guessed[text.key] = Reading("", [replace(span, score=rng.choice([1e-6, 0.05, 0.999])) for span in spans])
    review = assess(texts, guessed)
    assert review.findings == [] and "too weak to judge" in review.summary({}, None)["caution"]


def test_project_without_readings_has_no_findings_and_says_that_it_cannot_judge():
    review = assess(project([0.2])[0], {})
    assert review.findings == [] and "too weak to judge" in review.caution


@pytest.mark.parametrize(("score", "learned"), [(0.6, ()), (0.9, (UPPER_VELL,))])
def test_span_that_was_perhaps_missed_is_learned_from_careless_work(score, learned):
    text, found = text_of("new", MISSED, (2, MISSED)), [replace(UPPER_VELL, score=score)]
    review, (finding,) = reviewed(text, found, shares=[0, 0.4])
    assert finding["score"] < 0.5 and review.mended["new"].spans == learned
