import pytest

from demo.project import unmark
from pyramid_ner.model.text import NO_CUTS, Cuts, Document, Span, learn_cuts, tokenize
from tests import corpus

TURKISH = ["{P Ankara}da kaldı.", "{P İzmir}den geldi.", "{P Bursa}ya gitti."]
GERMAN = ["Die {P Berlin}reise.", "Der {P Rom}besuch.", "Das {P Köln}spiel in {P Hamburg}."]


def cut(lines, text, known=NO_CUTS):
    cuts = learn_cuts(map(unmark, lines), known)
    return " ".join(text[start:end] for start, end in cuts.tokenize(text))


@pytest.mark.parametrize(
    ("lines", "text", "tokens"),
    [
        pytest.param(["{P 서울}에서"], "부산까지 LG가 Paris", "부 산 까 지 LG 가 Paris", id="Korean"),
        pytest.param(["{P 서울}에"], "\u1109\u1165\u110b\u116e\u11af", "\u1109\u1165 \u110b\u116e\u11af", id="jamo"),
        pytest.param(["גר ב{P ירושלים}"], "בחיפה מירושלים", "ב חיפה מ ירושלים", id="Hebrew"),
        pytest.param(["وب{P مصر}"], "وبلبنان", "وب لبنان", id="Arabic"),
        pytest.param(["{P تهران}\u200cها"], "شیراز\u200cها", "شیراز ها", id="Persian joiner"),
        pytest.param(TURKISH, "Adanada ANKARADAN da", "Adana da ANKARA DAN da", id="Turkish"),
        pytest.param(GERMAN, "Parisreise Hamburgtour Haus", "Paris reise Hamburg tour Haus", id="German"),
    ],
)
def test_unseen_words_are_cut_as_the_annotations_show(lines, text, tokens):
    assert cut(lines, text) == tokens


def test_whole_words_numbers_and_ideographs_teach_no_cut():
    lines = ["{P 서울} 역", "{E 50}mg {E 19}99 {E 20}00 {E 20}01", "{P 北京}市", "{P Rome }is"]
    outside = Document("Rome", (Span(-1, 2, "A"), Span(2, 9, "A"), Span(2, 2, "A")))
    assert not learn_cuts([*corpus.documents(), *map(unmark, lines), outside])
    assert NO_CUTS.tokenize("서울에서 Ankarada") == tokenize("서울에서 Ankarada")


def test_slips_of_the_mouse_teach_no_cut():
    slips = [unmark("In P{P ari}s and {O {P Rom}}e.")] * 2
    assert not learn_cuts(slips)
    assert learn_cuts([*slips, unmark("In {P Osl}o.")])
    assert not learn_cuts([*slips, unmark("In {P Osl}o."), *corpus.many(100)])


def test_few_korean_texts_among_english_ones_are_cut_and_the_english_ones_are_not():
    assert learn_cuts([*corpus.many(100), unmark("{P 서울}에서"), unmark("{P Pari}s")]) == Cuts(syllables=True)


def test_known_cuts_are_kept_and_one_more_span_adds_to_them():
    known = learn_cuts(map(unmark, TURKISH))
    assert cut(["{P Sinop}tan"], "Adanada Tokattan", known) == "Adana da Tokat tan"
