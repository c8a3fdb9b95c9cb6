"""What must hold for every decoder and every ablation."""

import math
from types import SimpleNamespace

import pytest
import torch

from pyramid_ner.model import Span, Tagger
from pyramid_ner.model.network import Pyramid
from pyramid_ner.model.runtime.cells import OUTSIDE, SpanClass
from pyramid_ner.model.runtime.windows import Window
from pyramid_ner.model.text.spans import Document
from pyramid_ner.model.training import train
from pyramid_ner.model.training.examples import Example, Mark
from pyramid_ner.model.training.loss import loss
from tests import corpus

DECODERS = ["attention", "basic", "full"]
CROSSING = Document("the Bank of Rome Council met", (Span(4, 16, "A"), Span(12, 16, "P"), Span(12, 24, "B")))
LONG = Document("so it was a b c d e f g then", (Span(10, 23, "A"),))


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.slow
@pytest.mark.long
def test_decoder_learns_nested_crossing_and_long_spans_and_saves_them(preset, decoder, tmp_path):
    preset = preset.model_copy(update={"decoder": decoder, "character_width": 8, "threshold": "argmax"})
    train([CROSSING, LONG], preset).tagger.save(tmp_path)
    tagger, texts = Tagger.load(tmp_path), [CROSSING.text, "a", LONG.text]
    together = tagger.predict(texts)
    assert together[::2] == [list(CROSSING.spans), list(LONG.spans)]
    alone = [span.score for text in texts for span in tagger.predict([text])[0]]
    assert [span.score for spans in together for span in spans] == pytest.approx(alone, abs=1e-3)


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("change", [{}, {"shared_weights": False}, {"layer_norm": False}, {"depth": 40}], ids=str)
def test_every_parameter_gets_a_gradient(preset, decoder, change):
    preset = preset.model_copy(
        update={"decoder": decoder, "character_width": 4, "dropout": 0, "token_dropout": 0} | change
    )
    network, vectors = Pyramid(preset, 2, 5, 3), torch.randn(9, 7)
    vectors[0, :2] = 0
    sum(output.square().sum() for output in network(vectors, ["word"] * 9, [3, 6])).backward()
    assert [name for name, weight in network.named_parameters() if not weight.grad.any()] == []


@pytest.mark.parametrize("decoder", DECODERS)
def test_depth_one_is_a_flat_tagger(preset, decoder):
    trained = train([LONG, corpus.documents()[0]], preset.model_copy(update={"decoder": decoder, "depth": 1}))
    assert trained.tagger.predict([LONG.text]) == [list(LONG.spans)]
    assert sum(trained.left_out.values()) == 1  # the nested one


@pytest.mark.slow
def test_characters_alone_are_enough(preset):
    tagger = train([CROSSING], preset.model_copy(update={"encoders": [], "character_width": 16})).tagger
    assert tagger.predict([CROSSING.text]) == [list(CROSSING.spans)]


def test_loss_sums_the_cells(preset):
    spans = torch.tensor([[[0.5, 0.5], [0.9, 0.1]], [[0.2, 0.8], [0.3, 0.7]]]).log()
    window = Window(torch.zeros(1, 1), ["a"], 0, range(1))  # one token, so its second layer is ignored
    batch = [Example(window, []), Example(window, [Mark(0, 1, 1)])]
    for edges, more in ((None, 0), (torch.zeros(2, 6), preset.edge_loss * 12 * math.log(2))):
        tagger = SimpleNamespace(
            preset=preset, classes=[OUTSIDE, SpanClass(("A",))], logits=lambda _, edges=edges: (spans, edges)
        )
        assert float(loss(tagger, batch)) == pytest.approx(more - math.log(0.5 * 0.8))


def test_label_that_nobody_looked_for_is_not_taught_as_absent(preset):
    tags = [OUTSIDE, SpanClass(("A",)), SpanClass(("A", "B")), SpanClass(("B",))]
    spans = torch.tensor([[[0.1, 0.2, 0.3, 0.4]]] * 2).log()
    window = Window(torch.zeros(2, 1), ["a", "b"], 0, range(2))
    tagger = SimpleNamespace(preset=preset, classes=tags, logits=lambda _: (spans, torch.zeros(2, 12)))
    edges = preset.edge_loss * 12 * math.log(2)  # half of the 24 belong to classes with B
    value = loss(tagger, [Example(window, [Mark(0, 1, 1)], frozenset("B"))])
    assert float(value) == pytest.approx(edges - math.log((0.2 + 0.3) * (0.1 + 0.4)))


def test_training_stops_when_dev_has_not_improved_for_long_enough(preset):
    steps = []
    preset = preset.model_copy(update={"patience": 30})
    train([CROSSING], preset, dev=[CROSSING], progress=lambda *report: steps.append(report))
    stage, done, total = steps[-1]
    assert stage == "training" and 30 < done < total


@pytest.mark.usefixtures("briefly")
def test_small_batches_train_on_one_thread(preset):
    threads = []
    torch.set_num_threads(2)
    train([CROSSING], preset, progress=lambda *_: threads.append(torch.get_num_threads()))
    after = torch.get_num_threads()
    torch.set_num_threads(1)
    assert (threads[-1], after) == (1, 2)
