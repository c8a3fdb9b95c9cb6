from itertools import product

import pytest

from demo.project import unmark
from pyramid_ner.model.encoders import language
from pyramid_ner.model.encoders.language import language_advice
from tests import corpus
from tests.commands import invoke

PLACES, PARTICLES = ["서울", "부산", "대구", "인천"], ["에", "에서", "까지"]
KOREAN = [unmark(f"우리는 어제 {{P {place}}}{particle} 왔다") for place, particle in product(PLACES, PARTICLES)]
TEXTS = [each.text for each in KOREAN]
ADVICE = 'reads badly: use the preset "multilingual", with'


def test_korean_project_gets_spans_before_particles_and_is_told_the_preset(backend):
    def advised(messages):
        return any(f'{ADVICE} "preset": "multilingual"' in each for each in messages)

    backend.annotate(KOREAN)
    assert advised(backend.http.post("/api/diagnosis").json["findings"])
    backend.train()
    messages = backend.status()["messages"]
    assert advised(messages) and not any("left out" in each for each in messages)
    (prediction,) = backend.predict(["우리는 어제 부산에는 왔다"])  # with an ending that the memory does not know
    assert [each["value"]["text"] for each in prediction["result"]] == ["부산"]


def test_train_tells_the_preset(tmp_path, preset_file):
    (tmp_path / "brief.toml").write_text(f'base = "{preset_file}"\nsteps = 1\n')
    file = corpus.write_jsonl(tmp_path / "train.jsonl", KOREAN)
    told = invoke("train", file, "--out", tmp_path / "model", "--preset", tmp_path / "brief.toml").stderr
    assert f"{ADVICE} --preset multilingual" in " ".join(told.split())


@pytest.mark.parametrize(
    ("texts", "is_advised"),
    [
        pytest.param(["Gestern sind wir nach Köln geflogen."] * 20, True, id="German"),
        pytest.param(["The phosphorylation of kinases was inhibited."] * 20, False, id="English jargon"),
        pytest.param(["Nothing else happened last week today."] * 20, False, id="words that it knows"),
        pytest.param(TEXTS + [each.text for each in corpus.many(30)], False, id="mostly English"),
        pytest.param([*TEXTS[:2], "", "12 \ud800"], False, id="too little"),
    ],
)
def test_advice_needs_most_of_the_text_to_be_foreign_to_the_encoder(tagger, texts, is_advised):
    assert bool(language_advice(texts, tagger.encoders)) == is_advised


def test_multilingual_preset_is_not_advised_to_those_who_use_it(tagger, monkeypatch):
    monkeypatch.setattr(language, "load_preset", lambda name: tagger.preset)
    assert "names an encoder for that language" in language_advice(TEXTS, tagger.encoders)
