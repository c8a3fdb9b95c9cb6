import json

import pytest

from pyramid_ner.backend.labelstudio.config import parse_config
from pyramid_ner.model import PyramidError, Span

CONFIG = """<View><ParagraphLabels name="ner" toName="talk"><Label value="Town"/></ParagraphLabels>
<Paragraphs name="talk" value="$talk" {}/></View>"""
TALK = [{"author": "Kim", "text": "😀 Oslo"}, {"author": "Lee"}, {"author": "Kim", "text": "is\nfar"}]


def opened(turns, extra=""):
    (tag,) = parse_config(CONFIG.format(extra))
    return tag.open(tag.read({"talk": turns}))


def region(start, first, end, last):
    value = {"start": start, "startOffset": first, "end": end, "endOffset": last, "paragraphlabels": ["Town"]}
    return {"type": "paragraphlabels", "from_name": "ner", "to_name": "talk", "value": value}


def test_offsets_are_utf16_units_in_a_turn_and_turns_are_strings():
    shown = opened(TALK)
    assert shown.text == "😀 Oslo\n\nis\nfar"
    values = [each["value"] for each in shown.to_results([Span(2, 6, "Town"), Span(8, 14, "Town")])]
    assert values == [
        region("0", 3, "0", 7)["value"] | {"text": "Oslo"},
        region("2", 0, "2", 6)["value"] | {"text": "is\nfar"},
    ]


def test_span_across_turns_is_read():
    assert opened(TALK).to_spans([region("0", 3, "2", 2)]) == ([Span(2, 10, "Town")], {})


@pytest.mark.parametrize("place", [("3", 0, "3", 1), ("0", 3, "0", 8), ("0", 1, "0", 7), ("0", -1, "0", 7)])
def test_position_outside_the_dialogue_is_counted(place):
    assert opened(TALK).to_spans([region(*place)]) == ([], {"its position is not in the dialogue": 1})


def test_turns_come_from_a_file_with_their_own_key():
    (tag,) = parse_config(CONFIG.format('valueType="url" nameKey="who" textKey="says"'))
    assert tag.open(json.dumps([{"who": "Kim", "says": "Hi"}, {"says": 42}])).text == "Hi\n42"


def test_context_scroll_sorts_turns_as_the_editor_does():
    turns = [{"text": str(start), "start": start, "duration": 1} for start in (0, 10, 2.5)]
    assert opened(turns, 'contextScroll="true"').text == "2.5\n10\n0"


@pytest.mark.parametrize(
    ("turns", "extra", "cause"),
    [
        ("words", "", "is not a list of turns"),
        (["words"], "", "is not a list of turns"),
        ([{"says": "Hi"}], "", "no key 'text': name theirs in the tag's textKey"),
        ("<html>", 'valueType="url"', "not JSON"),
    ],
)
def test_unreadable_dialogue_names_the_cause(turns, extra, cause):
    with pytest.raises(PyramidError, match=cause):
        opened(turns, extra)
