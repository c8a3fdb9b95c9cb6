from pyramid_ner.model.learning.simulation import Project, replay
from pyramid_ner.model.runtime.tagger import Tagger
from tests import corpus


def test_each_round_runs_the_network_once_over_the_test_texts(preset, monkeypatch):
    documents, read, real = corpus.many(30), [], Tagger.read
    monkeypatch.setattr(Tagger, "read", lambda self, texts, *rest: read.extend(texts) or real(self, texts, *rest))
    (point,) = replay(Project(preset, device="cpu"), documents[:20], documents[20:], ranked=True, rounds=1, step=20)
    assert read == [each.text for each in documents[20:]] and min(point.f1, point.model_f1) > 0.5
