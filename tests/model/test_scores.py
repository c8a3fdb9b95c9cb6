import pytest

from pyramid_ner.model.scores import Score, evaluate
from pyramid_ner.model.spans import Document, Span, nested, without_crossing


def test_scores_are_micro_averaged_exact_matches():
    documents = [
        Document("IL-2 gene ", (Span(0, 4, "protein"), Span(0, 10, "DNA"))),
        Document("T cells", (Span(0, 7, "cell"),)),
    ]
    result = evaluate(documents, [[Span(0, 9, "DNA", 0.7)], [Span(0, 7, "DNA")]])
    assert (result.overall.precision, result.overall.recall, result.overall.f1) == pytest.approx((1 / 2, 1 / 3, 0.4))
    assert result.labels == {"DNA": Score(1, 2, 1), "cell": Score(1, 0, 0), "protein": Score(1, 0, 0)}
    assert result.nested_recall == 0.5


def test_no_spans_score_zero():
    result = evaluate([Document("a")], [[]])
    assert (result.overall.precision, result.overall.recall, result.overall.f1, result.nested_recall) == (0, 0, 0, None)


def test_crossing_and_touching_spans_are_not_nested():
    outer, inner = Span(0, 9, "A"), Span(4, 9, "A")
    assert nested([outer, inner, Span(7, 12, "A"), Span(12, 14, "A")]) == {outer, inner}


def test_span_is_dropped_only_for_crossing_a_better_one_that_stays():
    spans = [Span(0, 4, "A", 0.9), Span(0, 2, "A", 0.5), Span(3, 7, "A", 0.8), Span(6, 9, "A", 0.7)]
    assert without_crossing(spans) == [spans[0], spans[1], spans[3]]
