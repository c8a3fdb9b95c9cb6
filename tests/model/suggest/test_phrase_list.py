import pytest

from pyramid_ner.model.suggest.phrase_list import PhraseList
from pyramid_ner.model.text import Span, TokenizedText


def found(source, text):
    return [(text[span.start : span.end], span.label) for span in source.find([text])[0]]


def test_every_match_is_found_with_each_label_even_inside_another():
    source = PhraseList({"Bank of Oslo": ["Org"], "Oslo": ["Place", "Team"]})
    assert source.find(["Bank of Oslo"]) == [[Span(0, 12, "Org"), Span(8, 12, "Place"), Span(8, 12, "Team")]]


@pytest.mark.parametrize("text", ["NewYork", "Ne wYork", "New Yorker", "New York2", "new york", ""])
def test_only_the_same_whole_words_match(text):
    assert found(PhraseList({"New York": ["Place"], " ": ["Blank"]}), text) == []


def test_white_space_may_differ_or_be_absent_from_the_script():
    source = PhraseList({"New\xa0York\u200b": ["Place"], "IL - 2": ["Gene"], "北京": ["Place"]})
    assert found(source, "New\nYork IL-2 在北京市") == [("New\nYork", "Place"), ("IL-2", "Gene"), ("北京", "Place")]


def test_ignoring_case_joins_the_labels_of_entries_and_keeps_offsets():
    source = PhraseList({"Straße": ["Road"], "strasse": ["Road", "Word"]}, ignore_case=True)
    assert found(source, "İß STRASSE") == [("STRASSE", "Road"), ("STRASSE", "Word")]


def test_typeset_and_typed_spellings_match_each_other():
    typed, typeset = "O'Hara's Café-Bar", "O’Ha\xadra’s Cafe\u0301‑Bar"
    for listed, written in ((typed, typeset), (typeset, typed)):
        assert found(PhraseList({listed: ["Org"]}), f"At {written}.") == [(written, "Org")]
        assert [*TokenizedText(f"At {written}.").find(TokenizedText(listed).phrase)] == [(1, 9)]
