import random

import pytest

from pyramid_ner.model.text.scores import Score, evaluate, with_interval
from pyramid_ner.model.text.spans import Document, Span, nested


def test_scores_are_micro_averaged_exact_matches():
    documents = [
        Document("IL-2 gene ", (Span(0, 4, "protein"), Span(0, 10, "DNA"))),
        Document("T cells", (Span(0, 7, "cell"),)),
    ]
    result = evaluate(documents, [[Span(0, 9, "DNA", 0.7)], [Span(0, 7, "DNA")]])
    assert (result.overall.precision, result.overall.recall, result.overall.f1) == pytest.approx((1 / 2, 1 / 3, 0.4))
    assert result.labels == {"DNA": Score(1, 2, 1), "cell": Score(1, 0, 0), "protein": Score(1, 0, 0)}
    assert result.nested_recall == 0.5


def test_length_is_counted_in_words_between_white_space():
    text = "a-b " * 12
    gold = tuple(Span(0, 4 * words, "A") for words in (1, 2, 4, 5, 8, 9, 12))
    result = evaluate([Document(text, gold)], [[Span(0, 1, "A"), Span(0, 19, "A")]])
    assert list(result.lengths.items()) == [
        ("1", Score(1, 1, 0)),
        ("2", Score(1, 0, 0)),
        ("3", Score(0, 0, 0)),
        ("4", Score(1, 0, 0)),
        ("5-8", Score(2, 1, 1)),
        ("9+", Score(2, 0, 0)),
    ]


def test_right_span_is_nested_as_in_the_gold_and_wrong_one_as_in_the_predictions():
    gold = (Span(0, 1, "A"), Span(0, 3, "A"), Span(4, 7, "A"))
    found = [Span(0, 1, "A"), Span(4, 7, "A"), Span(4, 5, "A"), Span(8, 9, "A")]
    result = evaluate([Document("a b c d e", gold)], [found])
    assert result.nesting == {"nested": Score(2, 2, 1), "flat": Score(1, 2, 1)}


def test_no_spans_score_zero():
    result = evaluate([Document("a")], [[]])
    assert (result.overall.precision, result.overall.recall, result.overall.f1, result.nested_recall) == (0, 0, 0, None)


def test_crossing_and_touching_spans_are_not_nested():
    outer, inner = Span(0, 9, "A"), Span(4, 9, "A")
    assert nested([outer, inner, Span(7, 12, "A"), Span(12, 14, "A")]) == {outer, inner}


def test_interval_holds_the_true_f1_though_errors_cluster_in_tasks():
    rng, held = random.Random(0), 0
    for _ in range(300):
        tasks = [Score(6, 6, 6 if rng.random() < 0.7 else 0) for _ in range(20)]
        low, high = with_interval(tasks)["f1_interval"]
        held += low <= 0.7 <= high
    assert 0.92 <= held / 300 < 1


def test_interval_narrows_with_tasks_and_not_with_the_texts_of_one_task():
    documents, found = [Document("a", (Span(0, 1, "X"),))] * 100, [[Span(0, 1, "X")]] * 100
    assert evaluate(documents, found).as_dict()["f1_interval"] == [pytest.approx(0.965, abs=0.01), 1]
    assert evaluate(documents, found, [7] * 100).as_dict("labels")["labels"]["X"]["f1_interval"] == [0, 1]
