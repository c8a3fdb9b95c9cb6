import json
import re
import sys
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModel, AutoTokenizer, BertConfig, dynamic_module_utils

from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.suggest.catalogue import Opened
from pyramid_ner.model.suggest.zero_shot import ZeroShot, is_gliner
from pyramid_ner.model.text import Span
from tests.encoders import make_encoder

HINTS = {"Place": "a town", "Org": ""}
MANY = {f"Kind{number}": "" for number in range(40)}


class StandIn:
    """Knows two phrases. Like GLiNER, it trusts a model's code, and has room for only so many words and pieces."""

    @classmethod
    def from_pretrained(cls, folder):
        model, encoder = cls(), BertConfig.from_json_file(f"{folder}/gliner_config.json")
        AutoModel.from_config(encoder, trust_remote_code=True)
        model.config = SimpleNamespace(max_len=32, encoder_config=encoder)
        model.data_processor = SimpleNamespace(transformer_tokenizer=AutoTokenizer.from_pretrained(folder))
        return model

    def to(self, *_):
        return self

    eval = to

    def predict_entities(self, text, labels, flat_ner):
        pieces = self.data_processor.transformer_tokenizer(" ! ".join(["", *labels, text])).input_ids
        assert not flat_ner and len(text.split()) <= self.config.max_len and len(pieces) <= 64
        known = [("Place: a town", "Oslo", 0.75), ("Org", "Bank of Oslo", 0.75), ("Ship", "Oslo", 0.6)]
        return [
            {"start": match.start(), "end": match.end(), "label": label, "score": score}
            for label, phrase, score in known
            for match in re.finditer(phrase, text)
            if label in labels
        ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gliner", SimpleNamespace(GLiNER=StandIn))
    (make_encoder(tmp_path) / "config.json").rename(tmp_path / "gliner_config.json")
    return tmp_path


def test_model_is_known_by_its_config(folder):
    (folder / "other").mkdir()
    assert [is_gliner(str(folder / name)) for name in ("", "other", "absent")] == [True, False, False]


@pytest.mark.parametrize("hints", [HINTS, MANY | HINTS | {"Long": "a hint " * 999, "Ship": ""}], ids=["few", "many"])
def test_nested_spans_bear_their_likeliest_labels_and_none_is_lost_between_windows(folder, hints):
    calls = []
    spans, blank = ZeroShot(str(folder), hints).find(["Bank of Oslo " * 50, " "], lambda *report: calls.append(report))
    assert spans == [
        span for at in range(0, 650, 13) for span in (Span(at, at + 12, "Org"), Span(at + 8, at + 12, "Place"))
    ]
    assert (spans[0].score, blank) == (0.75, []) and len(calls) > 5


def test_words_of_many_pieces_get_smaller_windows(folder):
    [spans] = ZeroShot(str(folder), HINTS).find(["Qzxqzxqzxqzx Oslo " * 20])
    assert [span.start for span in spans] == list(range(13, 360, 18))


def with_code(folder, monkeypatch, file, fields):
    """Gives the file that the code would make."""
    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(folder / "modules"))
    monkeypatch.setattr("builtins.input", lambda _: (folder / "ran").touch() or "y")
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | fields))
    return folder / "ran"


@pytest.mark.parametrize(
    ("file", "cause"), [("gliner_config.json", "code of its own"), ("tokenizer_config.json", "custom code")]
)
def test_model_with_code_of_its_own_is_refused(folder, monkeypatch, file, cause):
    classes = {"AutoModel": "own.Own", "AutoTokenizer": ["own.Own", "own.Own"]}
    fields = {"auto_map": classes, "_name_or_path": str(folder), "tokenizer_class": "Own"}
    ran = with_code(folder, monkeypatch, file, fields)
    (folder / "config.json").write_text('{"model_type": "vit"}')  # for which the library has no tokenizer
    with pytest.raises(PyramidError, match=cause):
        ZeroShot(str(folder), HINTS)
    assert not ran.exists()


def test_kernel_that_a_config_names_is_not_fetched(folder, monkeypatch):
    with_code(folder, monkeypatch, "gliner_config.json", {"attn_implementation": "someone/kernel"})
    with pytest.raises(PyramidError, match=r"someone/kernel.* is not supported"):
        ZeroShot(str(folder), HINTS)


@pytest.mark.slow
@pytest.mark.parametrize("part", ["encoder_config", "decoder_config"])
def test_real_library_runs_no_code_of_a_model(tmp_path, monkeypatch, part):
    pytest.importorskip("gliner")
    (make_encoder(tmp_path) / "gliner_config.json").write_text("{}")
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    own = {"auto_map": dict.fromkeys(["AutoModel", "AutoModelForCausalLM"], "own.Own"), "_name_or_path": str(tmp_path)}
    fields = {part: own | {"model_type": "gpt2"}, "model_name": str(tmp_path)}
    fields |= {"model_type": "gliner_streaming_span"} if part == "decoder_config" else {}
    ran = with_code(tmp_path, monkeypatch, "gliner_config.json", fields)
    with pytest.raises(PyramidError, match="code of its own"):
        ZeroShot(str(tmp_path), HINTS)
    assert not ran.exists()


def test_missing_library_is_named_with_its_cure(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "gliner", None)
    with pytest.raises(PyramidError, match=r"gliner is not installed: .* '\.\[gliner\]'"):
        ZeroShot(str(folder), HINTS)


@pytest.mark.slow
def test_real_library_finds_what_a_tiny_model_has_learned(tmp_path):
    gliner = pytest.importorskip("gliner")
    encoder = str(make_encoder(tmp_path / "encoder"))
    model = gliner.GLiNER.from_config(gliner.GLiNERConfig(model_name=encoder, hidden_size=32, max_len=24, max_width=3))
    marks = [[1, 3, "Org"], [3, 3, "Place: a town"]]
    sample = {"tokenized_text": ["The", "Bank", "of", "Oslo", "opened", "."], "ner": marks}
    collate = model.data_collator_class(model.config, data_processor=model.data_processor, prepare_labels=True)
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(100):
        optimizer.zero_grad()
        model(**collate([sample], entity_types=[["Place: a town", "Org"]])).loss.backward()
        optimizer.step()
    model.save_pretrained(tmp_path / "model")
    text = "The Bank of Oslo opened. " * 10 + "\ud83d"
    [spans] = Opened("gliner", ZeroShot(str(tmp_path / "model"), HINTS, "cpu"), {}).find([text])
    found = [(text[span.start : span.end], span.label) for span in spans]
    assert found[:20] == [("Bank of Oslo", "Org"), ("Oslo", "Place")] * 10
    [spans] = ZeroShot(str(tmp_path / "model"), MANY | HINTS, "cpu").find([text[:24]])
    assert (4, 16) in {(span.start, span.end) for span in spans}
