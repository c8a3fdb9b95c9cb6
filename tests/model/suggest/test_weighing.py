from dataclasses import replace

from demo.project import unmark
from pyramid_ner.model import constants, training
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.learning.simulation import Project, Slow
from pyramid_ner.model.learning.teaching import words_to_guess
from pyramid_ner.model.suggest.combine import DecisionRule
from pyramid_ner.model.suggest.memory import PhraseMemory
from pyramid_ner.model.suggest.phrase_list import PhraseList
from pyramid_ner.model.suggest.record import Context, Outcome, Record
from pyramid_ner.model.suggest.weighing import weigh
from pyramid_ner.model.text import Nesting
from pyramid_ner.model.training.examples import IGNORED
from tests import corpus

BANK = unmark("the {O Bank of {P Rome}} opened")
OUTER, INNER = BANK.spans


def weighed(answers, tasks=(), seen=()):
    recommender = RecommenderBuilder().build(None, corpus.for_training(seen), record=Record(tasks))
    return recommender.weigh([BANK.text], answers=[answers])[0]


def test_nested_spans_of_two_sources_stand_together_and_say_where_they_came_from():
    spans, proposals = weighed({"a": [OUTER], "b": [INNER], "c": [OUTER]})
    assert [(span, span.sources) for span in spans] == [(OUTER, ("a", "c")), (INNER, ("b",))]
    assert {(name, context) for _, name, context in proposals} == {("a", "backed"), ("c", "backed"), ("b", "inside")}


def test_model_backs_a_source_only_if_the_sources_did_not_teach_it():
    def contexts(stands_alone):
        found = {"a": [OUTER], "model": [OUTER]}
        proposals = weigh(BANK.text, found, PhraseMemory(), Record(), DecisionRule(), stands_alone).proposals
        return {each.context for each in proposals}

    assert (contexts(True), contexts(False)) == ({"backed"}, {"alone"})


def test_models_spans_keep_their_scores_and_their_rare_nesting_unless_a_source_backs_them():
    rare = Nesting({("Organisation", ""): 500, ("Place", ""): 500, ("Organisation", "Place"): 5})
    own, rule = [replace(OUTER, score=0.81), replace(INNER, score=0.62)], DecisionRule(seen=rare)

    def scores(other):
        return [
            each.score for each in weigh(BANK.text, {"a": other, "model": own}, PhraseMemory(), Record(), rule, True)[0]
        ]

    assert scores([]) == [0.81, 0.62]
    assert scores([INNER]) == [0.81, Record().precision("a", "Place", Context.BACKED)] > [0.81, 0.62]


def test_sources_stop_teaching_after_enough_annotations_however_short():
    own, enough = [*corpus.for_training([unmark("to {P Rome}")] * 30)], constants.TEXTS_TO_STAND_ALONE
    assert words_to_guess([]) > words_to_guess(own[: enough - 1]) > words_to_guess(own[:enough]) == 0


def test_range_gets_the_label_of_the_source_with_the_better_record():
    (as_event,) = unmark("the Bank of {E Rome}").spans
    answers = {"a": [INNER], "b": [as_event]}
    assert weighed(answers).spans == [INNER]
    assert weighed(answers, [[Outcome("b", "Event", Context.RIVAL, 5, 5)]]).spans == [as_event]
    assert weighed({"a": [INNER, as_event]}).spans == [as_event, INNER]


def test_source_is_silenced_only_for_the_label_that_it_gets_wrong_and_can_win_it_back():
    bad = [Outcome("a", "Place", Context.INSIDE, 3, 0), Outcome("a", "Organisation", Context.ALONE, 3, 3)]
    spans, proposals = weighed({"a": [OUTER, INNER]}, [bad] * 2)
    assert (spans, len(proposals)) == ([OUTER], 2)
    good = [Outcome("a", "Place", Context.INSIDE, 3, 3)]
    assert weighed({"a": [OUTER, INNER]}, [good] * 3 + [bad] * 2).spans == [OUTER, INNER]


def test_what_annotators_did_with_a_phrase_outranks_a_source():
    assert weighed({"a": [INNER]}, seen=[unmark("to {E Rome}")]).spans == list(unmark("the Bank of {E Rome}").spans)
    assert weighed({"a": [INNER]}, seen=[unmark("to Rome")]).spans == []


def test_source_with_wrong_labels_stops_harming_within_ten_tasks(preset):
    words = [f"{first}{second}" for first in "bcdfghjklm" for second in "aeiou"]
    project = Project(preset, sources=[PhraseList({word: ["Event"] for word in words})])
    shown = [len(project.submit(unmark(f"to {{P {word}}}"))) for word in words]
    assert shown[0] == 1 and not any(shown[5:])


def test_slow_source_is_matched_once_the_model_has_saved_as_much_for_long_enough():
    def task(right):
        return [Outcome("llm", "Place", Context.BACKED, 4, 4), Outcome("model", "Place", Context.BACKED, right, right)]

    enough = constants.TASKS_TO_RETIRE
    records = [task(4)] * enough, [task(4)] * (enough - 1), [task(3)] * enough
    assert [Record(each).is_matched("llm") for each in records] == [True, False, False]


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
