from dataclasses import replace

import pytest

from demo.project import unmark
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.review.annotations import Reading
from pyramid_ner.model.review.proposals import propose
from pyramid_ner.model.review.quality import Shift, measure, quality, replay, shift_between
from pyramid_ner.model.suggest.recommender import Recommender
from pyramid_ner.model.text.decisions import PhraseRule, PhraseRules
from tests import corpus

DOCUMENTS = corpus.many(40)


def read(documents, score, share=1):
    spans = (each.spans if index < share * len(documents) else () for index, each in enumerate(documents))
    return [Reading("", [replace(span, score=score) for span in each], 5000) for each in spans]


def replayed(documents, readings, recommender=Recommender()):  # noqa: B008
    return replay(recommender, zip((each.text for each in documents), readings, strict=True))


def test_memory_of_a_replay_has_the_other_texts_but_not_the_one_that_is_read():
    documents = [unmark("{P Zork} and {P Rome}"), *(unmark(f"{{P Rome}} {n}") for n in range(3))]
    recommender = RecommenderBuilder().build(None, corpus.for_training(documents))
    (found,) = replayed(documents[:1], [Reading("", [])], recommender)
    assert corpus.phrases(found.shown.text, (each.span for each in found.candidates)) == {("Rome", "Place")}


def test_quality_grows_with_the_model_and_with_easier_open_tasks_and_each_correction_widens_it():
    readings = read(DOCUMENTS, 0.9, share=0.5)
    measured = measure(DOCUMENTS, range(40), readings, hard := replayed(DOCUMENTS, readings))
    plain = quality(measured, Shift(), None)
    assert plain["f1"] == pytest.approx(measured["f1"], abs=1e-4) and plain["labels"].keys() == {
        "Place",
        "Organisation",
    }
    learned = round(5000 / measured["tokens_of_a_text"])
    assert quality(measured, Shift(), learned // 2)["f1"] < plain["f1"] < quality(measured, Shift(), 2 * learned)["f1"]
    easier = quality(measured, shift_between(hard, replayed(DOCUMENTS, read(DOCUMENTS, 0.999))), None)
    assert plain["f1"] < easier["f1"] and easier["f1_interval"][0] < easier["f1"] < easier["f1_interval"][1]
    assert shift_between(hard, hard) == Shift()
    assert measure(DOCUMENTS[:2], range(2), readings[:2], hard[:2]) is None


def test_frequent_and_uncertain_phrases_are_proposed_first_and_decided_ones_not_at_all():
    sure, unsure, rare = ([unmark(f"In {{P {name}}}.")] * n for name, n in (("Rome", 6), ("Oslo", 5), ("Lima", 1)))
    found = replayed([*sure, *unsure, *rare], [*read(sure, 0.9999), *read(unsure + rare, 0.6)])
    first, second = propose(found, [unmark("{O Oslo}")], PhraseRules())
    assert (first["phrase"], first["occurrences"], first["annotated"]) == ("Oslo", 5, {"Organisation": 1})
    assert (second["phrase"], second["suggested"]) == ("Rome", {"Place": 6})
    assert [each["phrase"] for each in propose(found, [], PhraseRules([PhraseRule.of("Oslo", None, True)]))] == ["Rome"]
