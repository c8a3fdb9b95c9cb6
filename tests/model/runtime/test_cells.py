import pytest
import torch

from pyramid_ner.model.runtime.cells import OUTSIDE, SpanClass, collect_classes, to_cells, to_spans
from pyramid_ner.model.runtime.windows import Window
from pyramid_ner.model.text.spans import Document, Span
from pyramid_ner.model.text.tokens import tokenize
from pyramid_ner.model.training.examples import IGNORED, make_examples

TEXT = "a b c d e f g h"


def span(first, last, label):
    return Span(2 * first, 2 * last + 1, label)


def to_targets(gold, tags, length, depth):
    (example,) = make_examples(gold, tags, [Window(torch.zeros(length, 1), ["a"] * length, 0, range(length))])
    return example.targets(depth)


def round_trip(text, spans, depth=3):
    tokens = tokenize(text)
    gold = to_cells(Document(text, tuple(spans)), tokens, depth)
    tags = collect_classes([gold])
    certain = torch.nn.functional.one_hot(to_targets(gold, tags, len(tokens), depth).clamp(min=0), len(tags)).float()
    return to_spans(certain, tags, tokens, 0.5), gold.left_out


@pytest.mark.parametrize(
    "spans",
    [
        pytest.param([span(0, 0, "A"), span(0, 1, "B")], id="nested"),
        pytest.param([span(0, 1, "A"), span(1, 2, "A")], id="crossing"),
        pytest.param([span(1, 2, "A"), span(1, 2, "B")], id="two labels"),
        pytest.param([span(0, 7, "A"), span(0, 7, "B"), span(3, 4, "A")], id="longer than the pyramid"),
        pytest.param([span(0, 3, "A"), span(2, 7, "A")], id="long and crossing"),
    ],
)
def test_spans_survive_the_trip_to_targets_and_back(spans):
    assert round_trip(TEXT, spans) == (sorted(spans), {})


def test_remedy_layer_is_tagged_as_in_the_pyramid_paper():
    gold = to_cells(Document(TEXT, (span(0, 4, "A"),)), tokenize(TEXT), depth=4)
    assert gold.cells == {(0, 3): SpanClass(("A",)), (1, 3): SpanClass(("A",), inside=True)}


def test_white_space_at_an_edge_is_trimmed():
    assert round_trip("a \u00a0b c\r\nd", [Span(1, 8, "A")]) == ([Span(3, 6, "A")], {})


def test_spans_that_do_not_fit_are_counted_and_the_rest_kept():
    spans = [Span(0, 99, "A"), Span(1, 2, "A"), Span(16, 18, "A"), span(0, 6, "A"), span(1, 4, "B")]
    assert round_trip(TEXT + " word", spans) == (
        [span(0, 6, "A")],
        {
            "outside the text": 1,
            "empty or blank": 1,
            "starting or ending inside a word or number": 1,
            "sharing 3 or more tokens with another long span": 1,
        },
    )


def test_word_marked_in_part_is_not_taught_as_outside():
    gold = to_cells(Document("in Paris", (Span(3, 7, "A"),)), tokenize("in Paris"), depth=2)
    assert to_targets(gold, [OUTSIDE], 2, 2).tolist() == [[0, 0], [IGNORED, IGNORED]]


def test_clause_of_1200_characters_at_offset_200000_is_kept_whole():
    text = "word " * 40_400
    clause = Span(200_000, 201_199, "A")
    assert round_trip(text, [clause], depth=10) == ([clause], {})


def test_label_is_scored_by_all_its_classes_and_a_rival_label_is_not_suggested():
    tags = [OUTSIDE, SpanClass(("A",)), SpanClass(("A", "B")), SpanClass(("C",))]
    (found,) = to_spans(torch.tensor([[[0.1, 0.4, 0.15, 0.35]]]), tags, tokenize("a"), threshold=0.3)
    assert (found.label, found.score) == ("A", pytest.approx(0.55))
