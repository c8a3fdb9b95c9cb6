import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.suggest.catalogue import Opened
from pyramid_ner.model.suggest.token_classifier import TokenClassifier
from pyramid_ner.model.text import Span
from tests.encoders import make_encoder

TEXT = "Prices rose, said the New York Council."


def make_classifier(folder, tags_by_piece, kind="wordpiece"):
    """A model that tags these word pieces so wherever they stand, and all others O."""
    make_encoder(folder, kind)
    tags = ["O", *tags_by_piece.values()]
    model = AutoModelForTokenClassification.from_pretrained(folder, id2label=dict(enumerate(tags)), num_hidden_layers=0)
    vectors, vocabulary = model.get_input_embeddings().weight.data, AutoTokenizer.from_pretrained(folder).get_vocab()
    vectors[:] = torch.eye(32)[0]
    for index, piece in enumerate(tags_by_piece, 1):
        vectors[vocabulary[piece]] = torch.eye(32)[index]
    model.classifier.weight.data = torch.eye(32)[: len(tags)].clone()
    model.save_pretrained(folder)
    return str(folder)


def of_pipeline(folder, texts):
    entities = pipeline("ner", folder, aggregation_strategy="first", device="cpu")(texts)
    return [[Span(each["start"], each["end"], each["entity_group"], each["score"]) for each in row] for row in entities]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    tags = {"New": "B-LOC", "York": "I-LOC", "Council": "I-ORG", "##x": "B-ORG"}
    return make_classifier(tmp_path_factory.mktemp("classifier"), tags)


def test_short_texts_get_the_spans_and_scores_of_the_pipeline(folder):
    source, texts = TokenClassifier(folder, "cpu"), [TEXT, "New New Yorkx, York Parisx"]
    found, expected = source.find(texts), of_pipeline(folder, texts)
    assert source.labels == ["LOC", "ORG"]
    assert found == expected and found[0] == [Span(22, 30, "LOC"), Span(31, 38, "ORG")]
    assert [span.score for span in found[1]] == pytest.approx([span.score for span in expected[1]])


def test_long_text_loses_no_span_between_windows_and_reports_progress(folder):
    calls, text = [], "New York " * 200 + "Council"
    [spans] = TokenClassifier(folder, "cpu").find([text], lambda *report: calls.append(report))
    assert spans == [*(Span(9 * index, 9 * index + 8, "LOC") for index in range(200)), Span(1800, 1807, "ORG")]
    assert len(calls) > 5


def test_threads_may_share_it_whatever_their_texts(folder):
    source = Opened("classifier", TokenClassifier(folder, "cpu"), {})
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(source.find, [["", " ", "\ud83d York"]] * 8))
    assert found == [[[], [], [Span(2, 6, "LOC")]]] * 8


def test_byte_pieces_and_bioes_tags_give_whole_words_without_punctuation(tmp_path):
    source = TokenClassifier(make_classifier(tmp_path, {"ĠNew": "B-LOC", "ĠYork": "E-LOC", "ĠRome": "S-LOC"}, "bytes"))
    text = "In New York Rome, Romeé."
    assert [text[span.start : span.end] for span in source.find([text])[0]] == ["New York", "Rome", "Romeé"]


def test_model_that_is_missing_or_has_no_head_is_refused(tmp_path):
    with pytest.raises(PyramidError, match="absent: there is no such folder"):
        TokenClassifier(str(tmp_path / "absent"))
    with pytest.raises(PyramidError, match="no token-classification head"):
        TokenClassifier(str(make_encoder(tmp_path)))


@pytest.mark.slow
def test_real_model_gives_the_spans_of_its_pipeline():
    name = "dslim/bert-base-NER"
    texts = ["Angela Merkel met Volodymyr Zelenskyy in Kyiv.", "Rolls-Royce sold $5m of engines to Côte d'Ivoire."]
    found = TokenClassifier(name, "cpu").find(texts)
    assert all(found) and found == of_pipeline(name, texts)


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    folder = make_classifier(tmp_path, {"York": "B-LOC"})
    (tmp_path / "own.py").write_text("raise SystemExit('it was run')")
    classes = dict.fromkeys(["AutoConfig", "AutoModelForTokenClassification"], "own.Own")
    fields = {"auto_map": classes | {"AutoTokenizer": ["own.Own"] * 2}, "attn_implementation": "someone/kernel"}
    for path in (tmp_path / "config.json", tmp_path / "tokenizer_config.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    assert TokenClassifier(folder, "cpu").find(["York"]) == [[Span(0, 4, "LOC")]]
