import pytest

from pyramid_ner.model.linking.abbreviations import abbreviations_in, spelled_out
from pyramid_ner.model.text import Span


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("She had an acute myocardial infarction (MI) in May.", {"MI": "myocardial infarction"}),
        ("MI (myocardial infarction) is common.", {"MI": "myocardial infarction"}),
        ("In ataxia-telangiectasia (A-T; see below), cells die.", {"A-T": "ataxia-telangiectasia"}),
        ("A mild infection (MI), or a major illness (MI).", {"MI": "mild infection"}),
        ("Colon polyps (CP) and mild CP (MCP).", {"CP": "Colon polyps", "MCP": "mild Colon polyps"}),
        ("(MI) was rare (n = 12), as in Oslo (1999). Mostly. It (MI) fell (", {}),
    ],
)
def test_text_defines_abbreviations_by_their_letters(text, defined):
    assert abbreviations_in(text) == defined


def test_span_in_brackets_after_a_span_abbreviates_it_whatever_its_letters():
    text = "myotonic dystrophy (DM) in Nantes (France)"
    spans = [Span(0, 18, "D"), Span(9, 18, "D"), Span(20, 22, "D"), Span(27, 33, "P"), Span(35, 41, "P")]
    assert abbreviations_in(text) == {}
    assert abbreviations_in(text, spans) == {"DM": "myotonic dystrophy"}


@pytest.mark.parametrize(
    ("phrase", "spelled"),
    [("silent MI", "silent mild ill"), ("MID", "MID"), ("Mild ill (MI)", "Mild ill ()")],
)
def test_only_a_whole_word_is_spelled_out_and_only_once(phrase, spelled):
    assert spelled_out(phrase, {"MI": "mild ill"}) == spelled
