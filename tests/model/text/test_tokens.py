import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_ner.model.text.tokens import segment, tokenize, trim


def words(text):
    return [text[start:end] for start, end in tokenize(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("IL-2-induced", ["IL", "-", "2", "-", "induced"]),
        ("50mg starting6Nov18", ["50", "mg", "starting", "6", "Nov", "18"]),
        ("snake_case (a/b).", ["snake", "_", "case", "(", "a", "/", "b", ")", "."]),
        ("Cafe\u0301\u00a0Köln\r\nМосква", ["Cafe\u0301", "Köln", "Москва"]),
        ("👨\u200d👩\u200d👧👍🏽x", ["👨\u200d👩\u200d👧", "👍🏽", "x"]),
        ("\ufeff\u200ca\u200cb\u200c -\u200c", ["a\u200cb", "-"]),
        ("北京大学of", ["北", "京", "大", "学", "of"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        (" \t\0\ufeff", []),
    ],
)
def test_text_is_split_at_spaces_punctuation_and_digits(text, expected):
    assert words(text) == expected


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters(exclude_categories=[]), max_size=80))
def test_tokens_and_segments_cover_all_that_is_visible(text):
    tokens = tokenize(text)
    edges = [0, *(edge for token in tokens for edge in token), len(text)]
    assert edges == sorted(edges)
    assert all(start < end for start, end in tokens)
    assert all(len(set(trim(text, start, end))) == 1 for start, end in zip(edges[::2], edges[1::2], strict=True))
    segments = segment(text, tokens, 8)
    assert [index for part in segments for index in part] == list(range(len(tokens)))
    assert all(0 < len(part) <= 8 for part in segments)


def test_segments_end_with_a_sentence_or_else_at_a_space():
    text = "One two three. Four e.g. five IL-2-x-y"
    assert [" ".join(words(text)[part.start : part.stop]) for part in segment(text, tokenize(text), 9)] == [
        "One two three .",
        "Four e . g . five",
        "IL - 2 - x - y",
    ]
