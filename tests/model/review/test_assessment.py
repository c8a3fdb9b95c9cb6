"""The review's judgement. The right spans stand in for the models' readings, so nothing is trained."""

import random
from dataclasses import replace

import pytest

from benchmarks.spoiling import spoil
from demo.project import unmark
from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.learning.edits import Edits
from pyramid_ner.model.learning.weights import to_learn
from pyramid_ner.model.review.advice import about_finding
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation, Effort, Reading
from pyramid_ner.model.review.assessment import assess
from pyramid_ner.model.review.findings import in_context
from pyramid_ner.model.text import Span
from tests import corpus

CAREFUL = [(1 + number % 2, each, each) for number, each in enumerate(corpus.many(120, seed=1))]


def reviewed(work, efforts=(), dismissed=(), also=()):
    """`work` has the annotator, the model's spans and the annotation of each task. `also` are second annotations."""
    texts, readings = [], {}
    for task, (who, right, given) in enumerate(work):
        annotations = [Annotation(task, who, given), *(each for each in also if each.document.text == given.text)]
        texts.append(AnnotatedText(task, TrainingDocument(**vars(given), key=str(task)), annotations))
        marked = {span for each in annotations for span in each.document.spans}
        spans = [replace(span, score=0.999 if span in right.spans else 1e-6) for span in marked | set(right.spans)]
        readings[str(task)] = Reading("", spans)
    return assess(texts, readings, efforts, dict.fromkeys(dismissed, False))


def concerns(review):
    return {each["id"]: each["concern"] for each in review.annotators if each["concern"]}


def renamed(document):
    return replace(document, spans=tuple(replace(s, label=s.label.replace("Place", "Event")) for s in document.spans))


@pytest.mark.parametrize(
    ("given", "kind", "words", "sentence"),
    [
        ("We flew to Rome last week.", "missed", "Rome", "Not marked, but perhaps Place"),
        ("We flew to {P Rome} last {E week}.", "spurious", "week", "Event, but perhaps no entity"),
        ("We flew to {E Rome} last week.", "wrong_label", "Rome", "Event, but Place 4 times elsewhere"),
        ("We flew {P to Rome} last week.", "wrong_boundary", "to Rome", "Place, but perhaps “Rome”"),
    ],
)
def test_each_kind_of_error_is_one_finding_in_its_context(given, kind, words, sentence):
    right, given = unmark("We flew to {P Rome} last week."), unmark(given)
    (finding,) = reviewed([*CAREFUL, (1, right, given)]).findings
    shown = in_context(finding, given.text)
    assert (shown["task"], shown["annotator"], shown["kind"], shown["text"]) == (120, 1, kind, words)
    assert shown["before"] + shown["text"] + shown["after"] == given.text and about_finding(shown) == sentence


def test_phrase_labelled_in_two_ways_is_listed_though_the_model_agrees():
    given = unmark("We flew to {E Rome} last week.")
    (finding,) = reviewed([*CAREFUL, (1, given, given)]).findings
    assert (finding["kind"], finding["label"], finding["proposed"]["label"]) == ("inconsistent", "Event", "Place")


def test_phrase_before_a_particle_that_is_labelled_in_two_ways_is_listed():
    usual, given = [unmark(f"{{P 서울}}에 {number}") for number in range(12)], unmark("{E 서울}에서")
    (finding,) = reviewed([*((1, each, each) for each in usual), (1, given, given)]).findings
    assert (finding["kind"], finding["label"], finding["proposed"]["label"]) == ("inconsistent", "Event", "Place")


def test_label_that_nobody_looked_for_is_not_missed_and_a_span_inside_a_word_is_not_judged():
    right = unmark("We flew to {P Rome} last week.")
    assert reviewed([*CAREFUL, (1, right, replace(right, spans=(), unknown=frozenset({"Place"})))]).findings == []
    inside = replace(right, spans=(Span(11, 14, "Place"),))
    text = AnnotatedText(1, TrainingDocument(**vars(inside), key="1"), [Annotation(1, 1, inside)])
    review = assess([text], {"1": Reading("", list(right.spans))})
    assert (review.findings, review.annotators[0]["error_rate"]) == ([], 0)


@pytest.mark.parametrize("in_blocks", [False, True])
def test_careless_annotator_is_named_and_mended_without_any_shared_task(in_blocks):
    work = corpus.team(200)
    review = reviewed(work := sorted(work, key=lambda each: each[0]) if in_blocks else work)
    (careless, *others) = review.annotators
    assert (concerns(review), review.weights, careless["tasks"]) == ({3: "errors"}, {3: 0.1}, 100)
    assert careless["error_interval"][0] < 0.4 < careless["error_interval"][1] < 0.55
    assert [each["error_rate"] for each in others] == [0, 0] and careless["agreement"] is None
    assert careless["errors"].keys() >= {"missed", "wrong_label", "wrong_boundary"}
    documents = [
        TrainingDocument(**vars(each), key=str(n), weight=review.weights.get(who, 1))
        for n, (who, _, each) in enumerate(work)
    ]
    learned = list(to_learn(documents, review.mended))
    assert sum(set(one.spans) == set(right.spans) for one, (_, right, _) in zip(learned, work, strict=True)) > 190
    assert len(list(to_learn(documents, {}))) == 100  # until a review has mended it


def test_dismissed_findings_are_not_listed_counted_or_mended():
    first = reviewed(work := corpus.team(100))
    second = reviewed(work, dismissed={each["id"] for each in first.findings})
    assert len(first.findings) > 20 and concerns(first) == {3: "errors"}
    assert (second.findings, concerns(second), second.mended) == ([], {}, {})
    assert second.annotators[0]["error_rate"] < 0.03


@pytest.mark.parametrize("people", [1, 3])
def test_lone_annotator_and_a_team_of_equals_keep_their_weight(people):
    rng = random.Random(0)
    work = [(rng.randrange(people), each, spoil(each, 0.2, ["Place", "Event"], rng)) for each in corpus.many(200)]
    assert (concerns(review := reviewed(work)), review.weights, review.mended) == ({}, {}, {})


def test_change_of_guidelines_names_nobody_although_one_did_most_of_the_later_work():
    who = [1, 2] * 60 + [3, 3, 3, 1] * 20
    work = [(who[n], each, renamed(each) if n >= 120 else each) for n, each in enumerate(corpus.many(200))]
    assert concerns(reviewed(work)) == {}


@pytest.mark.parametrize("tasks", [12, 60])
def test_newcomer_under_new_guidelines_is_named_but_keeps_their_weight(tasks):
    review = reviewed([*CAREFUL, *((3, each, renamed(each)) for each in corpus.many(tasks, seed=2))])
    assert (concerns(review), review.weights, review.mended) == ({3: "own_rules"}, {}, {})


def test_work_with_hardly_anything_right_is_left_out_instead_of_mended():
    review = reviewed([(who, each, replace(each, spans=()) if who == 3 else each) for who, each, _ in corpus.team(120)])
    assert (review.weights, review.mended) == ({3: 0.1}, {})


def test_agreement_and_time_are_given_for_each_annotator():
    right = unmark("The {O Bank of {P Rome}} is shut.")
    half = replace(right, spans=right.spans[:1])
    also = [Annotation("a", 2, half), Annotation("b", 9, right, ground_truth=True)]
    efforts = [Effort(2, 6, seconds) for seconds in (4, 5, 900, None)]
    record = next(a for a in reviewed([*CAREFUL, (1, right, half)], efforts, also=also).annotators if a["id"] == 2)
    assert (record["agreement"]["f1"], record["ground_truth"]["f1"], record["seconds"]) == (1, pytest.approx(2 / 3), 5)


def efforts_of(edits, seconds=20):
    """Sixty tasks each, in turns."""
    return [Effort(who, 30, seconds, each) for _ in range(60) for who, each in edits.items()]


def test_accepting_everything_is_told_from_accepting_good_suggestions():
    all_of_them, corrected = Edits(accepted=4), Edits(accepted=3, relabelled=1)
    review = reviewed(CAREFUL, efforts_of({1: corrected, 2: all_of_them}))
    assert (concerns(review), review.weights, review.mended) == ({2: "unread"}, {2: 0.1}, {})
    assert review.annotators[0]["error_rate"] == pytest.approx(0.25)
    assert concerns(reviewed(CAREFUL, efforts_of({1: all_of_them, 2: all_of_them}, seconds=1))) == {}


@pytest.mark.parametrize("needed", [Edits(accepted=20), Edits(accepted=19, added=1)])
def test_careful_people_are_not_taken_for_unread_beside_one_who_spoils_good_suggestions(needed):
    efforts = efforts_of({1: needed, 2: needed, 3: Edits(accepted=12, relabelled=4, deleted=4)})
    assert concerns(reviewed(corpus.team(200), efforts)) == {3: "errors"}


def test_one_who_came_when_suggestions_had_got_better_is_not_taken_for_unread():
    efforts = efforts_of({1: Edits(added=4)}) + efforts_of({2: Edits(accepted=4)})
    assert concerns(reviewed(CAREFUL, efforts)) == {}


def test_without_colleagues_only_a_pace_too_fast_to_read_tells():
    alone = [(1, each, each) for _, each, _ in CAREFUL]
    assert concerns(reviewed(alone, efforts_of({1: Edits(accepted=4)}))) == {}
    review = reviewed(alone, efforts_of({1: Edits(accepted=4)}, seconds=1))
    assert (concerns(review), review.weights) == ({1: "unread"}, {})


def test_colleagues_are_not_measured_against_someone_who_accepts_everything():
    rng = random.Random(0)
    work = [(who, each, spoil(each, 0.15 * (who == 1), ["Place", "Event"], rng)) for who, each, _ in CAREFUL]
    assert concerns(reviewed(work, efforts_of({1: Edits(accepted=3, added=1), 2: Edits(accepted=4)}))) == {2: "unread"}


def test_blind_tasks_give_an_unbiased_score_the_sway_and_the_speed_up():
    blind = Effort(1, 10, 30, Edits(accepted=3, deleted=1, added=1), held_out=True, blind=True)
    shown = Effort(1, 10, 20, Edits(accepted=9, deleted=1, added=1), held_out=True)
    ranked = Effort(1, 10, 99, Edits(added=5))
    assert reviewed(CAREFUL, [shown, ranked]).blind is None
    trial = reviewed(CAREFUL, [blind, shown, ranked] * 10).blind
    assert (trial["tasks"], trial["score"]["f1"], trial["speed_up"]["value"]) == (10, 0.75, 1.5)
    assert trial["sway"]["value"] == pytest.approx(0.15)


def test_confusion_and_labels_that_lack_examples():
    given, found = unmark("We saw {E Ascot}."), unmark("We saw {P Ascot}.")
    summary = reviewed([*CAREFUL, (1, found, given)]).summary({1: "Ann"}, None, ["Facility"])
    assert [(each["annotated"], each["model"], each["count"]) for each in summary["confusion"]] == [
        ("Event", "Place", 1)
    ]
    assert summary["lacking_examples"] == {"Facility": 0, "Event": 1}
    assert [each["name"] for each in summary["annotators"]] == ["Ann", "Annotator 2"]
