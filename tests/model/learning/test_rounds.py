from dataclasses import replace
from types import SimpleNamespace

import pytest

from demo.project import unmark
from pyramid_ner.model import constants
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.plan import plan
from pyramid_ner.model.learning.rounds import Rivals, Trainer, assess
from pyramid_ner.model.learning.simulation import Point, cost_of
from pyramid_ner.model.learning.training_set import TrainingSet
from pyramid_ner.model.progress import silent
from tests import corpus

DOCUMENTS = corpus.for_training(corpus.many(200))


def learn(given, preset, current, progress=silent, serving=None):
    texts = TrainingSet.of(given)
    version, _ = Trainer(preset, progress=progress).train(plan(texts, current, preset), texts)
    judged = assess(version, Rivals(serving or current), texts, RecommenderBuilder().build)
    return SimpleNamespace(version=version, **judged._asdict())


def steps_of(given, preset, current):
    steps = []
    round_ = learn(given, preset, current, progress=lambda stage, *_: steps.append(stage == "training"))
    return round_, sum(steps)


@pytest.fixture(scope="module")
def preset(preset):
    return preset.model_copy(update={"steps": 250})


@pytest.fixture(scope="module")
def first(preset):
    return steps_of(DOCUMENTS[:180], preset, None)


@pytest.mark.slow
def test_held_out_texts_are_scored_and_never_trained_on(first):
    round_, _ = first
    held_out = {each.key for each in DOCUMENTS[:180] if is_held_out(each.text)}
    assert held_out == {each.key for each in DOCUMENTS[:180]} - round_.version.lineage.learned.keys() != set()
    assert round_.scores.model.overall.f1 > 0.9


@pytest.mark.slow
def test_few_more_annotations_continue_the_model_in_a_fraction_of_the_steps_and_can_add_a_label(first, preset):
    new = corpus.for_training([unmark(f"We flew to the {{E {place} Marathon}}.") for place in corpus.PLACES], 2)
    round_, steps = steps_of(DOCUMENTS[:180] + new, preset, first[0].version)
    assert steps < first[1] / 5 and round_.scores.model.overall.f1 > 0.9
    text = new[0].text
    assert ("Paris Marathon", "Event") in corpus.phrases(text, round_.version.tagger.predict([text])[0])


@pytest.mark.slow
def test_deleted_document_is_unlearned_by_starting_anew(first, preset):
    gone = next(iter(first[0].version.lineage.learned))
    round_, steps = steps_of([each for each in DOCUMENTS[:180] if each.key != gone], preset, first[0].version)
    assert steps > 0.9 * first[1] and gone not in round_.version.lineage.learned


@pytest.mark.slow
@pytest.mark.long
def test_large_project_is_taken_in_over_several_rounds(preset, monkeypatch):
    monkeypatch.setattr(constants, "NEW_WORDS", 1000)
    monkeypatch.setattr(constants, "FROM_SCRATCH_WORDS", 1500)
    round_ = learn(DOCUMENTS, preset, None)
    waiting = [round_.waiting]
    while round_.waiting:
        round_ = learn(DOCUMENTS, preset, round_.version)
        waiting.append(round_.waiting)
    assert len(waiting) > 2 and waiting == sorted(set(waiting), reverse=True)
    assert round_.scores.model.overall.f1 > 0.9


@pytest.mark.slow
def test_label_added_later_is_learned_though_older_texts_lack_it(preset):
    def suggested(unknown):
        documents = corpus.documents()
        early = [
            replace(each, spans=tuple(s for s in each.spans if s.label != "Place"), unknown=unknown)
            for each in documents
        ]
        given = corpus.for_training([*early * 3, *documents[:4]])
        text = "We flew to Paris last week."
        return corpus.phrases(text, learn(given, preset, None).version.tagger.predict([text])[0])

    assert suggested(frozenset({"Place"})) == {("Paris", "Place")}
    assert suggested(frozenset()) == set()


def test_cost_of_an_f1_is_read_between_rounds():
    curve = [Point(0, words, words // 10, 0, 0, 0, 0, f1, "") for words, f1 in ((100, 0.4), (200, 0.6), (300, 0.5))]
    assert [cost_of(replace(curve[0], model_f1=f1), curve) for f1 in (0.3, 0.5, 0.7)] == [
        (100, 10),
        pytest.approx((150, 15)),
        None,
    ]


@pytest.mark.slow
def test_renaming_a_label_everywhere_is_no_deletion(first, preset, monkeypatch):
    monkeypatch.setattr(constants, "NEW_WORDS", 300)
    version, name = first[0].version, lambda label: label.upper()
    renamed = [replace(each, spans=tuple(replace(s, label=name(s.label)) for s in each.spans)) for each in DOCUMENTS]
    round_ = learn(renamed, preset, replace(version, tagger=version.tagger.renamed(name)))
    assert round_.version.lineage.start_words == version.lineage.start_words and round_.scores.model.overall.f1 > 0.9
    assert {"1/198", "1/199"} & round_.version.lineage.learned.keys()


@pytest.mark.slow
def test_nesting_that_was_corrected_is_forgotten_by_a_warm_start(first, preset):
    flat = [replace(each, spans=tuple(s for s in each.spans if s.label != "Organisation")) for each in DOCUMENTS[:180]]
    before, after = first[0].version, learn(flat, preset, first[0].version).version
    assert after.lineage.start_words == before.lineage.start_words
    assert [bool(each.tagger.nesting["Organisation", "Place"]) for each in (before, after)] == [True, False]


@pytest.mark.slow
def test_replacement_in_a_large_project_is_not_judged_until_it_has_caught_up(first, preset, monkeypatch):
    monkeypatch.setattr(constants, "FROM_SCRATCH_WORDS", 1500)
    monkeypatch.setattr(constants, "SPANS_TO_JUDGE", 30)
    serving, other = first[0].version, preset.model_copy(update={"steps": 200})
    round_ = learn(DOCUMENTS[:180], other, serving)
    assert round_.verdict.decision == "unfinished" and round_.waiting
    round_ = learn(DOCUMENTS[:180], other, round_.version, serving=serving)
    assert round_.verdict.decision == "promoted" and not round_.waiting
