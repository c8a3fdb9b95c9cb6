from dataclasses import replace

import pytest

from pyramid_ner.model import constants, training
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation, Reading
from pyramid_ner.model.review.cross_validation import Turn, cross_validate, fingerprint, next_turn
from pyramid_ner.model.review.outlook import forecast
from tests import corpus


def annotated(documents):
    return [AnnotatedText(n, each, [Annotation(n, 1, each)]) for n, each in enumerate(corpus.for_training(documents))]


def test_no_model_reads_a_text_that_it_was_trained_on_or_is_trained_on_the_test_set(preset, monkeypatch):
    texts, real, seen = annotated(corpus.many(30) * 2), training.train, []

    def watched(documents, *args, **options):
        trained = real(documents, preset.model_copy(update={"steps": 1, "min_epochs": 0}), **options)
        read = trained.tagger.read
        trained.tagger.read = lambda texts, *_: seen.append(({each.text for each in documents}, texts)) or read(texts)
        return trained

    monkeypatch.setattr(training, "train", watched)
    turn = cross_validate(texts, preset, "cpu", is_test=texts[0].merged.text.__eq__)
    assert len(seen) == 6 and all(taught.isdisjoint([texts[0].merged.text, *read]) for taught, read in seen)
    assert all(set(each.merged.spans) <= set(turn.readings[each.key].spans) for each in texts)


def test_large_project_is_read_in_bounded_turns_and_then_only_after_a_change(monkeypatch):
    monkeypatch.setattr(constants, "REVIEWED_WORDS", 500)
    texts, readings, turns = annotated(corpus.many(100)), {}, []
    while turn := next_turn(texts, readings):
        readings |= {each.key: Reading(fingerprint(each), []) for each in turn}
        turns.append(sum(each.merged.words for each in turn))
    assert len(turns) == 3 and all(500 <= words < 520 for words in turns)
    texts[5] = replace(texts[5], annotations=[Annotation(5, 1, replace(texts[5].merged, spans=()))])
    assert next_turn(texts, readings)[0].task == 5


def test_forecast_follows_the_slope_and_fades_in_a_larger_project():
    texts = annotated(corpus.many(100))
    words = sum(each.merged.words for each in texts)

    def readings(right):
        return {each.key: Reading("", list(each.merged.spans) * (each.task < right)) for each in texts}

    steep, flat = (Turn(readings(80), readings(right), (words / 6, words * 2 / 3)) for right in (50, 80))
    assert forecast(texts, flat, texts) == {"gain": 0, "interval": [0, pytest.approx(0.0137, abs=1e-4)]}
    now, later = forecast(texts, steep, texts), forecast(texts, steep, texts * 2)
    assert now["interval"][0] < now["gain"] == pytest.approx(0.055, abs=0.01) and now["gain"] < now["interval"][1]
    assert later["gain"] == pytest.approx(constants.FADING * now["gain"], abs=1e-3)
    assert forecast(texts[:20], steep, texts) is None
