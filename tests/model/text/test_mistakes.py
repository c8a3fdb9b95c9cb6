from pyramid_ner.model.text import Document, Span
from pyramid_ner.model.text.mistakes import mistakes


def test_each_wrong_span_is_listed_once_and_paired_with_its_closest_match():
    outer, inner, town, lost, right = (
        Span(*each) for each in [(0, 20, "A"), (0, 4, "A"), (22, 26, "B"), (30, 34, "B"), (36, 40, "B")]
    )
    nearly_inner, event, longer, other = (
        Span(*each) for each in [(0, 6, "A"), (22, 26, "C"), (22, 28, "B"), (30, 32, "C")]
    )
    document = Document("x" * 40, (outer, inner, town, lost, right), frozenset({"Unknown"}))
    assert mistakes(document, [nearly_inner, event, longer, other, right, Span(0, 2, "Unknown")]) == [
        ("wrong_boundary", inner, nearly_inner),
        ("missed", outer, None),
        ("wrong_label", town, event),
        ("spurious", None, longer),
        ("spurious", None, other),
        ("missed", lost, None),
    ]
