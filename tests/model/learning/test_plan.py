from dataclasses import replace
from types import SimpleNamespace

import pytest

from pyramid_ner.model import constants
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.model.learning.plan import plan, plan_refining, refining_is_due
from pyramid_ner.model.learning.training_set import Origin, TrainingSet, TrainingText
from pyramid_ner.model.learning.version import Lineage, Version
from pyramid_ner.model.presets import load_preset
from tests import corpus

PRESET, OTHER, SLOW = map(load_preset, ("default", "fast", "accurate"))
EVERYTHING = corpus.for_training(corpus.many(400))
ALL = [each for each in EVERYTHING if not is_held_out(each.text)]
OWN, MORE, GONE = ALL[:100], ALL[:110], ALL[0]
LENT = [TrainingText(each, Origin.BORROWED, "a file") for each in ALL[200:210]]
GUESSED = [TrainingText(each, Origin.BY_SOURCES) for each in ALL[210:220]]
OPEN = [TrainingText(each, Origin.BY_MODEL) for each in ALL[220:]]
BASE = Version(SimpleNamespace(preset=OTHER, labels=["Place"]), Lineage(base=1))


def made(planned, preset=PRESET):
    return Version(SimpleNamespace(preset=preset, labels=["Place"]), planned.lineage)


def after(others=(), start=None):
    return made(plan(TrainingSet.of(OWN, others), start, PRESET), start.tagger.preset if start else PRESET)


FIRST, IMPORTED = after(), after(start=BASE)
REFINED = made(plan_refining(TrainingSet.of(OWN, OPEN), PRESET))
ERASED = TrainingSet.of(OWN[1:], erased={GONE.key})
# The current version, the texts and the preset; and words of the reason in a small project, and in a large one.
CASES = {
    "no model": (None, TrainingSet.of(OWN), PRESET, "no model", "no model"),
    "a few more": (FIRST, TrainingSet.of(MORE), PRESET, "continued", "continued"),
    "grown": (FIRST, TrainingSet.of(ALL[:160]), PRESET, "grown", "continued"),
    "left out": (FIRST, TrainingSet.of(OWN[1:]), PRESET, "left out", "continued"),
    "erased": (FIRST, ERASED, PRESET, "erased", "erased"),
    "now a test": (FIRST, TrainingSet.of(OWN, test_set=[replace(GONE, key="0/0")]), PRESET, "test set", "test set"),
    "another preset": (FIRST, TrainingSet.of(OWN), OTHER, "preset", "preset"),
    "a slow preset": (FIRST, TrainingSet.of(ALL[:160]), SLOW, "continued", "preset"),
    "a new lender": (FIRST, TrainingSet.of(OWN, LENT), PRESET, "borrowed", "borrowed"),
    "the same lender": (after(LENT), TrainingSet.of(OWN, LENT[1:]), PRESET, "continued", "continued"),
    "no more lender": (after(LENT), TrainingSet.of(OWN), PRESET, "no longer lent", "no longer lent"),
    "erased there": (after(LENT), TrainingSet.of(OWN, LENT[1:], erased={ALL[200].key}), PRESET, "erased", "erased"),
    "no more guesses": (after(GUESSED), TrainingSet.of(OWN), PRESET, "sources teach", "sources teach"),
    "open task deleted": (REFINED, TrainingSet.of(OWN, deleted={ALL[220].key}), PRESET, "deleted", "continued"),
    "open task tested": (REFINED, TrainingSet.of(OWN, test_set=[ALL[220]]), PRESET, "test set", "test set"),
    "imported, grown": (IMPORTED, TrainingSet.of(ALL[:160]), PRESET, "continued", "continued"),
    "imported, erased": (IMPORTED, ERASED, PRESET, "erased", "erased"),
}


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize("case", CASES)
def test_where_a_round_starts_and_why(case, is_large, monkeypatch):
    current, texts, preset, *reasons = CASES[case]
    monkeypatch.setattr(constants, "FROM_SCRATCH_WORDS", 500 if is_large else 10**5)
    planned = plan(texts, current, preset, base := BASE if current is IMPORTED else None)
    assert reasons[is_large] in planned.reason
    assert planned.start is (current if reasons[is_large] == "continued" else base)
    assert not texts.bars(planned.lineage) and planned.lineage.base == bool(base)


def test_continued_model_reads_the_new_texts_first_and_replays_the_rest():
    planned = plan(TrainingSet.of(MORE), FIRST, PRESET)
    read = [each.document for each in planned.texts]
    assert read[: planned.new] == MORE[:99:-1] and set(read[planned.new :]) == set(OWN)
    assert all(map(planned.lineage.has_learned, MORE))


def test_no_text_is_learned_twice_or_learned_and_also_judged_or_tested_on():
    copies = [TrainingText(replace(each, key=f"lent {each.key}"), Origin.BORROWED) for each in EVERYTHING]
    texts = TrainingSet.of(EVERYTHING[:200], copies + copies, test_set=ALL[:5] + ALL[-5:])
    learned = [each.document.text for each in texts.texts]
    assert sorted(learned) == sorted(each.text for each in ALL[5:-5]) and texts.held_out


def test_refining_needs_enough_open_text_unless_the_preset_is_slow():
    few = TrainingSet.of(OWN, OPEN[:3])
    assert plan_refining(few, PRESET) is None and plan_refining(few, SLOW).start is None
    assert REFINED.lineage.others == {each.document.key for each in OPEN}


@pytest.mark.parametrize(
    ("current", "preset", "growth", "failed_at", "is_due"),
    [
        (FIRST, PRESET, 1, 0, True),
        (FIRST, PRESET, 0.1, 0, False),
        (FIRST, SLOW, 0.1, 0, True),
        (FIRST, PRESET, 1000, 0, False),
        (FIRST, PRESET, 1, FIRST.lineage.start_words, False),
        (REFINED, PRESET, 1.2, 0, False),
        (REFINED, PRESET, 1.4, 0, True),
        (REFINED, SLOW, 1, 0, True),
        (IMPORTED, PRESET, 1, 0, False),
        (after(GUESSED), PRESET, 1, 0, False),
    ],
)
def test_when_a_refining_is_due(current, preset, growth, failed_at, is_due):
    assert refining_is_due(current, preset, growth * FIRST.lineage.start_words, failed_at) == is_due
