from dataclasses import replace

from demo.project import unmark
from pyramid_ner.model import constants, training
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.learning.simulation import Project, Slow
from pyramid_ner.model.learning.teaching import words_to_guess
from pyramid_ner.model.scoring.fitting import Row, Rows, fit
from pyramid_ner.model.scoring.scorer import prior
from pyramid_ner.model.suggest.cached_tagger import CachedTagger
from pyramid_ner.model.suggest.phrase_list import PhraseList
from pyramid_ner.model.suggest.recommender import Recommender
from pyramid_ner.model.suggest.record import Outcome, is_matched
from pyramid_ner.model.training.examples import IGNORED
from tests import corpus

BANK = unmark("the {O Bank of {P Rome}} opened")
OUTER, INNER = BANK.spans


def suggested(answers, *kept):
    """After tasks, oldest first, for which the sources gave the same answers and the annotator `kept` those spans."""
    (first,) = Recommender().candidates([BANK.text], answers=[answers])
    scorer = fit(prior(), [(Rows(Row(features, span in spans) for span, features in first), 1) for spans in kept])
    return list(Recommender(scorer=scorer).annotate([BANK.text], answers=[answers])[0].shown.spans)


def test_nested_spans_of_two_sources_say_where_they_came_from():
    spans = suggested({"a": [OUTER], "b": [INNER], "c": [OUTER]}, *[BANK.spans] * 2)
    assert [(span, span.sources) for span in spans] == [(OUTER, ("a", "c")), (INNER, ("b",))]


def test_model_is_named_beside_another_source_only_where_it_is_for_the_span(tagger):
    proposed = [replace(OUTER, score=0.999), replace(INNER, score=0.02)]
    (found,) = Recommender(CachedTagger(tagger)).annotate([BANK.text], [proposed], answers=[{"a": [OUTER, INNER]}])
    assert [span.sources for span in found.shown.spans] == [("a", "model"), ("a",)]


def test_two_sources_that_agree_are_surer_than_one():
    assert suggested({"a": [OUTER], "b": [OUTER]})[0].score > suggested({"a": [OUTER]})[0].score > 0.5


def test_sources_stop_teaching_after_enough_annotations_however_short():
    own, enough = [*corpus.for_training([unmark("to {P Rome}")] * 30)], constants.TEXTS_TO_STAND_ALONE
    assert words_to_guess([]) > words_to_guess(own[: enough - 1]) > words_to_guess(own[:enough]) == 0


def test_range_gets_the_label_of_the_source_with_the_better_record():
    (as_event,) = unmark("the Bank of {E Rome}").spans
    answers = {"a": [INNER], "b": [as_event]}
    assert len(suggested(answers)) == 1
    assert (suggested(answers, *[[INNER]] * 3), suggested(answers, *[[as_event]] * 3)) == ([INNER], [as_event])


def test_source_is_silenced_only_for_the_label_that_it_gets_wrong_and_can_win_it_back():
    assert suggested({"a": [OUTER, INNER]}, *[[OUTER]] * 5) == [OUTER]
    assert suggested({"a": [OUTER, INNER]}, *[[OUTER]] * 5, *[BANK.spans] * 10) == [OUTER, INNER]


def test_what_annotators_did_with_a_phrase_outranks_a_source():
    def after(line):
        recommender = RecommenderBuilder().build(None, corpus.for_training([unmark(line)]))
        return recommender.annotate([BANK.text], answers=[{"a": [INNER]}])[0].shown.spans

    assert (after("to {E Rome}"), after("to Rome")) == (unmark("the Bank of {E Rome}").spans, ())


def test_record_counts_the_matches_that_were_not_shown(preset):
    project = Project(preset, sources=[PhraseList({"Rome": ["Place"], "bank": ["Place"], "week": ["Place"]})])
    shown = [len(project.submit(unmark(f"a bank in {{P Rome}}, week {number}"))) for number in range(6)]
    record = [each for task in project.outcomes for each in task]
    assert shown == [3, 1, 1, 1, 1, 1] and [sum(each[side] for each in record) for side in (2, 3)] == [18, 6]


def test_source_with_wrong_labels_stops_harming_within_ten_tasks(preset):
    words = [f"{first}{second}" for first in "bcdfghjklm" for second in "aeiou"]
    project = Project(preset, sources=[PhraseList({word: ["Event"] for word in words})])
    shown = [len(project.submit(unmark(f"to {{P {word}}}"))) for word in words]
    assert shown[0] == 1 and not any(shown[5:])


def test_slow_source_is_matched_once_the_model_has_saved_as_much_for_long_enough():
    def task(right):
        return [Outcome("llm", "Place", 4, 4), Outcome("model", "Place", right, right)]

    enough = constants.TASKS_TO_RETIRE
    records = [task(4)] * enough, [task(4)] * (enough - 1), [task(3)] * enough
    assert [is_matched("llm", each) for each in records] == [True, False, False]


def test_glossary_teaches_a_model_but_not_that_a_name_which_it_lacks_is_no_entity(preset, monkeypatch):
    documents, asked, taught, real = corpus.many(80), [], [], training.with_doubts
    glossary = PhraseList({name: ["Place"] for name in ("Paris", "Rome", "Oslo", "Belby", "Cora", "Duno", "Mara")})
    find = glossary.find
    glossary.find = lambda texts, progress: asked.extend(texts) or find(texts)
    monkeypatch.setattr(training, "with_doubts", lambda examples: taught.extend(real(examples)) or taught)
    project = Project(preset, device="cpu", sources=[Slow(glossary)], open_texts=[each.text for each in documents])
    assert project.retrain() == "unjudged" and project.version.lineage.learned == {}
    targets = {pair for each in taught for pair in zip(each.window.words, each.targets(5)[:, 0].tolist(), strict=False)}
    assert {target for word, target in targets if word == "Lima"} == {IGNORED}
    assert {("Rome", 1), ("week", 0)} <= targets
    text = "We flew to Rome last week."
    assert corpus.phrases(text, project.version.tagger.predict([text])[0]) == {("Rome", "Place")}
    project.submit(documents[0])
    assert len(asked) == len(set(asked))
