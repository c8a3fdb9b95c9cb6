import json
import shutil

import pytest

from demo.project import unmark
from pyramid_ner.model import PyramidError, Span, Tagger
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import Document
from pyramid_ner.model.training import NothingToLearnError, WarmStart, train
from tests import corpus
from tests.corpus import FILLER, phrases

SENTENCE = "The Bank of New York opened today."
ENTITIES = {("Bank of New York", "Organisation"), ("New York", "Place")}


def found(tagger, text):
    return phrases(text, tagger.predict([text])[0])


def scores(predictions):
    return [span.score for spans in predictions for span in spans]


def test_nested_spans_are_learned_with_scores(tagger):
    documents = corpus.documents()
    predictions = tagger.predict(document.text for document in documents)
    assert predictions == [list(document.spans) for document in documents]
    assert all(0.5 <= score <= 1 for score in scores(predictions))


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        pytest.param("IL-2-induced growth", [Span(0, 4, "A")], id="before a hyphen"),
        pytest.param("take 50mg starting6Nov18", [Span(5, 7, "A"), Span(18, 24, "B")], id="inside a word"),
        pytest.param("the Bank of Rome Council", [Span(4, 16, "A"), Span(12, 24, "B")], id="crossing"),
        pytest.param("We flew to Rome", [Span(11, 15, "A"), Span(11, 15, "B")], id="two labels"),
        pytest.param("so " + "a b c " * 20 + "ok", [Span(3, 122, "A"), Span(3, 4, "B")], id="longer than a segment"),
    ],
)
def test_hard_spans_can_be_learned(preset, text, spans):
    tagger = train([Document(text, tuple(spans))], preset).tagger
    assert tagger.predict([text]) == [sorted(spans)]


@pytest.mark.parametrize("odd", ["😀", "👨\u200d👩\u200d👧", "e\u0301", "\r\n", "\t", "\u00a0", "  ", "\u200c"])
def test_offsets_hold_with_odd_characters_before_and_inside_an_entity(preset, odd):
    document = unmark(f"{odd} The {odd} {{O Bank {odd} of {{P Rome}}}} opened today.")
    tagger = train([document], preset).tagger
    assert found(tagger, document.text) == {(f"Bank {odd} of Rome", "Organisation"), ("Rome", "Place")}


def test_blank_texts_train_and_predict_without_spans(preset):
    blanks = ["", " \r\n\t", "\ufeff", "\ufffd"]  # the last is a word with no word pieces
    tagger = train([*corpus.documents(), *map(Document, blanks)], preset).tagger
    assert tagger.predict(blanks) == [[], [], [], []]
    assert tagger.predict([]) == []


@pytest.mark.parametrize(
    "before",
    [
        pytest.param(f"{FILLER} " * 600, id="at word 3,000"),
        pytest.param(f"{FILLER[:-1]} " * 600, id="no full stop"),
        pytest.param(f"{FILLER} {'x' * 2000} {FILLER} ", id="after a token of 2,000 characters"),
    ],
)
def test_long_text_is_read_to_the_end(tagger, before):
    spans = tagger.predict([before + SENTENCE])[0]
    assert phrases(before + SENTENCE, [span for span in spans if span.start >= len(before)]) == ENTITIES


def test_entity_is_found_once_wherever_a_window_ends(tagger):
    filler = (FILLER[:-1].lower().split() * 10)[: 2 * tagger.preset.segment]
    for count in range(tagger.preset.segment - 6, tagger.preset.segment + 1):
        text = " ".join([*filler[:count], "The Bank of New York opened today", *filler]).replace(" nothing", " else")
        spans = tagger.predict([text])[0]
        assert sorted((text[span.start : span.end], span.label) for span in spans) == sorted(ENTITIES)


@pytest.mark.slow
def test_crossing_spans_are_suggested_only_if_the_training_data_had_some(preset):
    text = "the Bank of Rome Council"
    tagger = train([Document(text, (Span(4, 16, "A"), Span(12, 24, "B")))], preset).tagger
    assert (tagger.description.crossing, len(found(tagger, text))) == (True, 2)
    tagger.description.crossing = False
    assert len(found(tagger, text)) == 1
    touching = Document(text, (Span(4, 9, "A"), Span(8, 16, "B")))  # they share only a space
    assert not train([touching], preset).tagger.description.crossing


def test_batch_equals_its_texts_one_by_one(tagger):
    texts = ["", *(document.text for document in corpus.documents())]
    together, alone = tagger.predict(texts), [tagger.predict([text])[0] for text in texts]
    assert together == alone
    assert scores(together) == pytest.approx(scores(alone), abs=1e-3)


def test_one_text_is_not_taken_for_a_list_of_characters(tagger):
    with pytest.raises(TypeError, match="list of texts"):
        tagger.predict(SENTENCE)


def test_saved_model_gives_the_same_output_and_shares_the_encoder(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    tagger.save(tmp_path / "model")
    loaded = Tagger.load(str(tmp_path / "model"), device="cpu")
    assert scores(loaded.predict([SENTENCE])) == scores(tagger.predict([SENTENCE]))
    assert loaded.encoders.parts == tagger.encoders.parts
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_current_folder_is_not_replaced(tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PyramidError, match="current folder"):
        tagger.save(tmp_path)


def test_folder_with_other_files_is_not_overwritten(tagger, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PyramidError, match="something other than a model"):
        tagger.save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "format 99.*upgrade"),
        ({"encoder_hashes": ["other"]}, "encoder .* has changed"),
        ({"format": 1, "encoder_hashes": [], "encoder_fingerprints": ["other"]}, "encoder .* has changed"),
        ({"tags": [[[], False]]}, "weights do not fit"),
        ({"preset": None}, "damaged: preset"),
    ],
)
def test_unusable_folder_is_refused_with_the_cause(tagger, tmp_path, change, message):
    tagger.save(tmp_path)
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(PyramidError, match=message):
        Tagger.load(tmp_path)


@pytest.mark.usefixtures("briefly")
def test_seed_decides_the_model(preset):
    one, same, other = (train(corpus.documents()[:2], preset, seed=seed, device="cpu").tagger for seed in (1, 1, 2))
    assert one.network.classify.weight.equal(same.network.classify.weight)
    assert not one.network.classify.weight.equal(other.network.classify.weight)


def test_weights_that_did_best_on_dev_are_kept(preset):
    documents = corpus.documents()
    trained = train(documents[:6], preset, dev=documents[6:])
    predictions = trained.tagger.predict(document.text for document in documents[6:])
    assert 0 < trained.on_dev.overall.f1 == evaluate(documents[6:], predictions).overall.f1


def test_training_without_a_usable_span_says_why(preset):
    with pytest.raises(NothingToLearnError, match="1 span left out: outside the text"):
        train([Document("short", (Span(0, 9, "A"),))], preset)


def test_folder_keeps_its_scores_and_what_nests(tagger, model_folder):
    loaded, text = Tagger.load(model_folder, "cpu"), "The Bank of Rome opened today."
    (spans,) = loaded.predict([text])
    assert [span.score for span in spans] == [span.score for span in tagger.predict([text])[0]]
    assert len(spans) == 2 and loaded.nesting == tagger.nesting and loaded.nesting["Organisation", "Place"]
    loaded.set_nesting_policy("never")
    assert len(loaded.predict([text])[0]) == 1


def test_lower_threshold_shows_more_with_the_same_scores(model_folder):
    loaded, texts = Tagger.load(model_folder, "cpu"), [each.text for each in corpus.many(30, seed=3)]

    def shown(threshold):
        loaded.set_threshold(threshold)
        return {(at, span, span.score) for at, spans in enumerate(loaded.predict(texts)) for span in spans}

    few, usual, many = map(shown, (0.7, 0.4, 0.1))
    assert few < usual < many and 0.1 <= min(score for *_, score in many) < 0.2


def test_dev_file_refits_the_scorer(model_folder):
    loaded, documents = Tagger.load(model_folder, "cpu"), corpus.many(30)
    before = loaded.predict([SENTENCE])[0]
    loaded.refit([Document(each.text) for each in documents], list(loaded.read([each.text for each in documents])))
    loaded.set_threshold(0.01)
    after = {span: span.score for span in loaded.predict([SENTENCE])[0]}
    assert before and all(after.get(span, 0) < span.score - 0.1 for span in before)


def test_model_of_format_1_keeps_its_nesting_when_continued_on_flat_texts(model_folder, preset, tmp_path):
    fields = json.loads((model_folder / "model.json").read_text()) | {"format": 1}
    older = shutil.copytree(model_folder, tmp_path / "older")
    later = "nesting", "calibration", "scorer", "threshold"
    (older / "model.json").write_text(json.dumps({key: value for key, value in fields.items() if key not in later}))
    flat = [unmark("We flew to {P Rome} last week."), unmark("The {O Museum} closed.")]
    start = WarmStart(Tagger.load(older, "cpu"), len(flat))
    assert found(train(flat, preset, start=start).tagger, SENTENCE) == ENTITIES
