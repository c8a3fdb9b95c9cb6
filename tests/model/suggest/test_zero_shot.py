import json
import re
import sys
from types import SimpleNamespace

import pytest
import torch

from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.suggest.zero_shot import ZeroShot, is_gliner
from pyramid_ner.model.text import Span
from tests.encoders import make_encoder

HINTS = {"Place": "a town", "Org": ""}


class StandIn:
    """Knows two phrases, and like GLiNER reads no more than `max_len` words."""

    config = SimpleNamespace(max_len=32)

    def from_pretrained(self, *_):
        return self

    to = eval = from_pretrained

    def predict_entities(self, text, labels, flat_ner):
        assert labels == ["Place: a town", "Org"] and not flat_ner and len(text.split()) <= self.config.max_len
        return [
            {"start": match.start(), "end": match.end(), "label": label, "score": 0.75}
            for label, phrase in zip(labels, ["Oslo", "Bank of Oslo"], strict=True)
            for match in re.finditer(phrase, text)
        ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gliner", SimpleNamespace(GLiNER=StandIn()))
    (tmp_path / "gliner_config.json").write_text("{}")
    return tmp_path


def test_model_is_known_by_its_config(folder):
    (folder / "other").mkdir()
    assert [is_gliner(str(folder / name)) for name in ("", "other", "absent")] == [True, False, False]


def test_nested_spans_bear_their_labels_and_none_is_lost_between_windows(folder):
    calls = []
    spans, blank = ZeroShot(str(folder), HINTS).find(["Bank of Oslo " * 50, " "], lambda *report: calls.append(report))
    assert spans == [
        span for at in range(0, 650, 13) for span in (Span(at, at + 12, "Org"), Span(at + 8, at + 12, "Place"))
    ]
    assert (spans[0].score, blank) == (0.75, []) and len(calls) > 5


def test_model_with_code_of_its_own_is_refused(folder):
    (folder / "gliner_config.json").write_text(json.dumps({"encoder_config": {"auto_map": {"AutoModel": "own.Model"}}}))
    with pytest.raises(PyramidError, match="code of its own"):
        ZeroShot(str(folder), HINTS)


def test_missing_library_is_named_with_its_cure(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "gliner", None)
    with pytest.raises(PyramidError, match=r"pip install 'pyramid-ner\[gliner\]'"):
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
    [spans] = ZeroShot(str(tmp_path / "model"), HINTS, "cpu").find([text])
    found = [(text[span.start : span.end], span.label) for span in spans]
    assert found[:20] == [("Bank of Oslo", "Org"), ("Oslo", "Place")] * 10
