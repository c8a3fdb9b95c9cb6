"""Label Studio's exports of `<HyperText>`, `<Paragraphs>` and base64, which do not say how the tag was set."""

import base64

import pytest

from tests.formats.test_label_studio import as_csv, task

PAGE = "<html><head><title>Hi</title></head><body><p>A&amp;B 😀 <b>Oslo</b></p><p>Bye</p></body></html>"
PLAIN = "A&B 😀 Oslo\nBye"
NODE = "/p[1]/b[1]/text()[1]"
TALK = [{"who": "Somebody", "says": "Where?", "start": 7.5}, {"who": "Somebody", "says": "😀 Oslo", "start": 2}]


def on_page(start, to="page", **value):
    position = {"start": NODE, "startOffset": 0, "end": NODE, "endOffset": 4}
    position |= {"globalOffsets": {"start": start, "end": start + 4}} if start else {}
    return {"type": "hypertextlabels", "to_name": to, "value": position | {"hypertextlabels": ["Town"]} | value}


def in_turn(turn):
    value = {"start": turn, "end": turn, "startOffset": 3, "endOffset": 7, "text": "Oslo", "paragraphlabels": ["Town"]}
    return {"type": "paragraphlabels", "to_name": "d", "value": value}


def shapes(data, region):
    """As JSON, JSON-MIN and CSV."""
    row = data | {"annotation_id": 1, "lead_time": 2, "ner": [region["value"]]}
    return {"a.json": [task(data, region)], "min.json": [row], "a.csv": as_csv([row])}


@pytest.mark.parametrize("quote", [{"text": "Oslo"}, {}])
@pytest.mark.parametrize("start", [6, 8, None], ids=["in a frame", "inline", "by paths"])
def test_page_is_read_as_a_person_sees_it(save, read, start, quote):
    for name, content in shapes({"title": "Of Oslo", "html": PAGE}, on_page(start, **quote)).items():
        assert read(save(name, content)) == [(PLAIN, [("Oslo", "Town")])]


def test_older_export_has_a_pages_labels_under_another_key(save, read):
    region = on_page(None, text="Oslo")
    region["value"]["htmllabels"] = region["value"].pop("hypertextlabels")
    for name, content in shapes({"html": PAGE}, region).items():
        assert read(save(name, content)) == [(PLAIN, [("Oslo", "Town")])]


@pytest.mark.parametrize(
    ("turn", "text"), [("1", "Where?\n😀 Oslo"), ("0", "😀 Oslo\nWhere?")], ids=["listed", "timed"]
)
def test_dialogue_is_one_text(save, read, turn, text):
    for name, content in shapes({"talk": TALK}, in_turn(turn)).items():
        assert read(save(name, content)) == [(text, [("Oslo", "Town")])]


def test_unmarked_pages_of_a_repeater_and_of_other_tasks_are_plain_text_too(save, read):
    tasks = [task({"pages": [{"html": PAGE}] * 2}, on_page(6, to="p_1")), task({"pages": [{"html": "<i>No</i>"}]})]
    assert read(save("a.json", tasks)) == [(PLAIN, []), (PLAIN, [("Oslo", "Town")]), ("No", [])]


def test_base64_is_decoded_where_the_quotes_show_it(save, read):
    region = {"type": "labels", "value": {"start": 2, "end": 6, "text": "Oslo", "labels": ["Town"]}}
    tasks = [task(base64.b64encode("é Oslo".encode()).decode(), region)]
    assert read(save("a.json", tasks)) == [("é Oslo", [("Oslo", "Town")])]


def test_span_that_cannot_be_placed_is_left_out_and_counted(save, read, report):
    lost = {"type": "hypertextlabels", "to_name": "page", "value": {"hypertextlabels": ["Town"]}}
    tasks = [task({"html": PAGE}, on_page(6, text="Oslo"), on_page(2, text="Oslo"), lost)]
    assert read(save("a.json", tasks)) == [(PLAIN, [("Oslo", "Town")])]
    assert [warning.partition(" (")[0] for warning in report.warnings] == [
        "1 span left out: the page has other words at its position than it quotes",
        "1 span left out: without offsets or labels",
    ]
