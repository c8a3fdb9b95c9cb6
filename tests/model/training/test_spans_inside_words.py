import json
from itertools import product

import pytest

from demo.project import unmark
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.text import Cuts, Document, Span, Weight, learn_cuts
from pyramid_ner.model.training import WarmStart, train
from tests import corpus

LINES = product(["Rome", "Oslo", "Lima"], ["da", "dan", "ya"])
ENDINGS = [unmark(f"We flew {{P {place}}}{ending} last week.") for place, ending in LINES]
KOREAN = [unmark(f"우리는 {{P {place}}}{ending} 왔다") for place, ending in product(["서울", "부산"], ["에", "에서"])]


@pytest.fixture
def quick(preset):
    return preset.model_copy(update={"steps": 50})


def test_saved_model_finds_a_stem_before_an_ending_and_spells_out_neither(quick, tmp_path):
    trained = train(ENDINGS[:-1], quick, device="cpu")
    trained.tagger.save(tmp_path / "model")
    assert not trained.left_out
    assert Tagger.load(tmp_path / "model", "cpu").predict([ENDINGS[-1].text]) == [list(ENDINGS[-1].spans)]
    written = (tmp_path / "model/model.json").read_text()
    assert json.loads(written)["format"] == 3 and "lima" not in written.lower()


def test_model_without_cuts_is_saved_without_them(model_folder):
    assert "cuts" not in json.loads((model_folder / "model.json").read_text())


def test_warm_start_learns_cuts_and_keeps_them_when_later_texts_have_none(tagger):
    korean = train(KOREAN, tagger.preset, start=WarmStart(tagger, len(KOREAN)), device="cpu").tagger
    assert korean.predict([KOREAN[1].text]) == [list(KOREAN[1].spans)] and not tagger.cuts
    later = train(corpus.documents()[:2], tagger.preset, start=WarmStart(korean, 2), device="cpu").tagger
    assert later.cuts == Cuts(syllables=True)


def test_guesses_of_other_sources_teach_no_cut(preset):
    weights = [Weight(), *[Weight(0.3, is_partial=True)] * len(ENDINGS)]
    brief = preset.model_copy(update={"steps": 1, "min_epochs": 1})
    assert not train([corpus.documents()[0], *ENDINGS], brief, weights=weights, device="cpu").tagger.cuts


def test_cache_tells_cuts_apart_and_shares_the_texts_that_have_none(tagger, tmp_path, monkeypatch):
    cache, encoded = Cache(tmp_path), []
    (encoder,) = tagger.encoders.parts.values()
    run = encoder._run
    monkeypatch.setattr(encoder, "_run", lambda passages: encoded.extend(p.words for p in passages) or run(passages))
    one, other = (learn_cuts([Document("באב", (Span(start, 3, "Place"),))]) for start in (1, 2))
    for cuts in (Cuts(), one, other, Cuts(), one, other):
        encode_texts(["Rome", "באב"], tagger.encoders, tagger.preset, cache, cuts=cuts)
    assert encoded == [["Rome"], ["באב"], ["ב", "אב"], ["בא", "ב"]]
