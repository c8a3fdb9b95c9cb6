"""The numbers here are the real editor's. `tests/end_to_end/test_kinds_of_project.py` compares with it directly."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_ner.backend import limits
from pyramid_ner.backend.labelstudio.config import parse_config
from pyramid_ner.model import PyramidError, Span
from pyramid_ner.model.text import tokenize

CONFIG = """<View><HyperTextLabels name="ner" toName="page"><Label value="Town"/></HyperTextLabels>
<HyperText name="page" value="$html" {}/></View>"""
WHOLE = "<html>\n<head><title>Hi</title><style>p{}</style></head>\n<body>\n<p>A&amp;B 😀 <b>Oslo</b></p></body></html>"


def opened(html, extra=""):
    return parse_config(CONFIG.format(extra))[0].open(html)


def read(shown, **value):
    """The words of a region, or why it is left out."""
    result = {"type": "hypertextlabels", "from_name": "ner", "to_name": "page"}
    spans, left_out = shown.to_spans([result | {"value": value | {"hypertextlabels": ["Town"]}}])
    (outcome,) = [*(shown.text[span.start : span.end] for span in spans), *left_out.elements()]
    return outcome


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (WHOLE, "A&B 😀 Oslo"),
        ("<table><tr><td>a</td><td>b</td></tr></table><ul><li>c<li>d</ul>", "a\nb\nc\nd"),
        ("<p>\n  one\n\ttwo <i>th</i>ree<br>four </p>", "one two three\nfour"),
        ("a<script>x</script>b<!-- c --><style>p{}</style><noscript>no</noscript><template>t</template>", "ab"),
        ('a<span style="display: none">b<p>c</p></span> <span hidden="hidden">d</span>e<img src=x>f', "a e f"),
        ("<pre>one\n  two</pre>", "one\ntwo"),
        ("Oslo<sup>1</sup>has CO<sub>2</sub>", "Oslo 1 has CO2"),
        (
            "<nav><b>Home</b><div><a>News</a><a>New <i>Y</i>ork</a></div></nav><a>a</a><a>b</a>",
            "Home\nNews\nNew York\nab",
        ),
        ('a<b style="color:red; DISPLAY : Block !important">b</b>c<i style="float:left">d</i>', "a\nb\nc\nd"),
        ('<p style="display:flex"><span>a</span><span>b<i>c</i></span>d</p>', "a\nbc\nd"),
        ('<body style="display:grid"><span>a</span><span>b</span>', "a\nb"),
        ('a<b style="display:inline-block">b</b>c<div style="display:block;display:inline">d</div>', "a b cd"),
        ('a<b style="--display:block" title="display:block">b</b>', "ab"),
        (f"\ufeff{WHOLE}", "A&B 😀 Oslo"),
        ("", ""),
    ],
)
def test_text_is_what_a_person_sees(html, text):
    assert opened(html).text == text


@pytest.mark.parametrize(
    ("html", "extra", "start"),
    [
        (WHOLE, "", 7),
        (WHOLE, 'inline="true"', 14),
        (f"\ufeff{WHOLE}", "", 7),
        (f"\ufeff{WHOLE}", 'inline="true"', 15),
        ("a<br>b\r\nc&#13;\n<script>x</script>Oslo", "", 6),
        ('a<noscript><iframe src="x"></iframe><img src=x onload=y></noscript>Oslo', "", 16),
        ("a<table><tr><td>cell</td></tr>Oslo</table>", "", 1),
    ],
)
def test_suggestion_has_the_editors_global_offsets(html, extra, start):
    shown = opened(html, extra)
    at = shown.text.index("Oslo")
    (result,) = shown.to_results([Span(at, at + 4, "Town")])
    assert result["type"] == "hypertextlabels"
    assert result["value"] == {"start": "", "end": "", "startOffset": 0, "endOffset": 0} | {
        "globalOffsets": {"start": start, "end": start + 4},
        "text": "Oslo",
        "hypertextlabels": ["Town"],
    }


def at(start, end):
    return {"globalOffsets": {"start": start, "end": end}}


def paths(start, first, end, last):
    return {"start": start, "startOffset": first, "end": end, "endOffset": last}


@pytest.mark.parametrize(
    ("value", "outcome"),
    [
        (at(2, 6), "Oslo"),
        (at(2, 8) | {"text": "OSLO \\n"}, "Oslo"),
        (at(2, 17) | {"text": "Oslo\\nBergen"}, "Oslo\nBergen"),
        ({"start": 11, "end": 17}, "Bergen"),
        (paths("/p[1]/text()[1]", 3, "/p[1]/text()[1]", 7), "Oslo"),
        (paths("/table[1]/tbody[1]/tr[1]/td[1]", 0, "/table[1]/tbody[1]/tr[1]/td[1]/text()[1]", 6), "Bergen"),
        (paths("/p[1]/text()[1]", 1, "/p[1]/text()[1]", 7), "its position is not in the page"),
        (paths("/p[2]/text()[1]", 0, "/p[2]/text()[1]", 1), "its position is not in the page"),
        (at(11, 99), "its position is not in the page"),
        (at(3, 7) | {"text": "Oslo"}, "the page has other words at its position than it quotes"),
        (at(8, 11), "it is on no visible text of the page"),
        ({}, "without offsets or labels"),
    ],
)
def test_region_is_read_exactly_or_left_out_with_the_reason(value, outcome):
    assert read(opened("<p>😀 Oslo  </p><style>p{}</style><table><tr><td>Bergen</table>"), **value) == outcome


@pytest.mark.parametrize("html", ["x" * (limits.HTML_CHARACTERS + 1), "<b>" * 5000], ids=["long", "deep"])
def test_page_past_a_limit_is_refused(html):
    with pytest.raises(PyramidError, match="split the task"):
        opened(html)


def test_tag_is_read_up_to_the_limit_on_attributes():
    assert opened(f"<p{' a=b' * limits.HTML_ATTRIBUTES}>Oslo").text == "Oslo"
    with pytest.raises(PyramidError, match="more than 1,000 attributes"):
        opened(f"<p{' a=b' * 500_000}>Oslo")


PIECES = [
    "<",
    ">",
    "</",
    "/>",
    "<!--",
    "<![",
    "&",
    "&#",
    "9",
    ";",
    '"',
    "=",
    " ",
    "\n",
    "\0",
    "\ud83d",
    "😀",
    "é",
    "p",
    "b",
]
PIECES += ["table", "td", "svg", "title", "script", "frameset", "template", "select", "noscript", "<p>", "<br>"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_each_word_of_any_markup_maps_there_and_back(html, inline):
    shown = opened(html, 'inline="true"' * inline)
    spans = [Span(*token, "Town") for token in tokenize(shown.text)]
    assert shown.to_spans(shown.to_results(spans)) == (spans, {})
