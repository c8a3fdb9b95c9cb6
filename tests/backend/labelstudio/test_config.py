import json

import pytest

from pyramid_ner.backend.labelstudio.config import ConfigError, parse_config
from pyramid_ner.backend.labelstudio.object_tag import tags_in_task
from pyramid_ner.model import Span
from pyramid_ner.model.text.spans import Document
from tests import messages
from tests.messages import region
from tests.needs import shared

TEXT = '<Text name="t" value="$body"/>'


def config(labels, text=TEXT):
    return parse_config(f"<View>{labels}{text}</View>")


def tag(name, *values, extra=""):
    return f'<Labels name="{name}" toName="t" {extra}>{"".join(f"<Label value={v!r}/>" for v in values)}</Labels>'


def recorded(name):
    return json.loads((shared("label-studio/recorded") / f"{name}.json").read_text())


def test_names_come_from_the_config_in_any_letter_case():
    (text,) = parse_config(
        '<view><labels name="n" toname="t"><label value="A"/></labels><text name="t" value="$x"/></view>'
    )
    assert (text.name, text.field, [(label.tag, label.value) for label in text.labels]) == ("t", "x", [("n", "A")])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"a": {"b": "nested"}}, "nested"),
        ({"a.b": "dotted"}, "dotted"),
        ({"$undefined$": "a line of a text file"}, "a line of a text file"),
        ({"a": {"b": 1984}}, "1984"),
        ({"a": {"b": ["list"]}}, None),
        ({"a": "flat"}, None),
        (None, None),
    ],
)
def test_text_is_read_from_the_data_field(data, expected):
    assert config(tag("n", "A"), '<Text name="t" value="$a.b"/>')[0].read(data) == expected


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("<View>", "not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><View/>', "DTD"),
        (f"<View>{TEXT}</View>", "needs a Labels tag"),
        (f'<View>{tag("n", "A")}<Text name="t" value="fixed words"/></View>', "one data field"),
    ],
)
def test_unusable_config_is_refused_with_the_cause(xml, message):
    with pytest.raises(ConfigError, match=message):
        parse_config(xml)


def test_same_value_in_two_tags_is_two_labels():
    (text,) = config(tag("one", "A", "B") + tag("two", "A"))
    spans = [Span(0, 1, "one/A"), Span(0, 1, "two/A"), Span(0, 1, "B")]
    results = text.open("x").to_results(spans)
    assert [(each["from_name"], each["value"]["labels"]) for each in results] == [
        ("one", ["A"]),
        ("two", ["A"]),
        ("one", ["B"]),
    ]
    assert len({each["id"] for each in results}) == 3
    assert text.open("x").to_spans(results) == (spans, {})


def test_multiple_choice_puts_labels_on_one_region():
    (text,) = config(tag("n", "A", "B", extra='choice="multiple"'))
    (result,) = text.open("x").to_results([Span(0, 1, "A"), Span(0, 1, "B"), Span(0, 1, "removed")])
    assert result["value"]["labels"] == ["A", "B"]


def test_alias_is_sent_and_both_names_are_read():
    (text,) = config('<Labels name="label" toName="t"><Label value="Organisation" alias="ORG"/></Labels>')
    assert text.open("x").to_results([Span(0, 1, "Organisation")])[0]["value"]["labels"] == ["ORG"]
    spans, _ = text.open("x").to_spans([region(0, 1, "ORG", to="t"), region(2, 3, "Organisation", to="t")])
    assert [span.label for span in spans] == ["Organisation"] * 2


def test_unreadable_regions_are_counted_and_other_kinds_ignored():
    (text,) = config(tag("label", "A"))
    results = [region(0, 1, "A", "Z", to="t"), region(None, 1, "A", to="t"), {"type": "relation"}, "junk"]
    assert text.open("x").to_spans(results) == (
        [Span(0, 1, "A")],
        {"the labeling config has no label 'Z'": 1, "without offsets or labels": 1},
    )


@pytest.mark.parametrize(
    ("name", "count"), [("result_alias", 3), ("result_choice_multiple", 4), ("result_several_labels_tags", 6)]
)
def test_recorded_results_are_read(name, count):
    (text,) = parse_config(recorded(name)["label_config"])
    spans, left_out = text.open("x").to_spans(recorded(name)["result"])
    assert (len(set(spans)), left_out) == (count, {})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("result_dynamic_labels", [("Acme", "ORG"), ("Ann", "PER")]),
        ("result_hypertext", [("Ann", "PER")]),
        ("result_paragraphs", [("Ann", "PER")]),
    ],
)
def test_recorded_results_of_other_tags_are_read(name, expected):
    data = recorded(name)["data"]
    (text,) = tags_in_task(parse_config(recorded(name)["label_config"]), data)
    shown = text.open(text.read(data))
    spans, _ = shown.to_spans(recorded(name)["result"])
    assert [(shown.text[span.start : span.end], span.label) for span in spans] == expected


def test_recorded_unicode_offsets_slice_to_their_entities():
    annotation = recorded("annotation_unicode_offsets")
    (text,) = parse_config(recorded("setup")["body"]["schema"])
    spans, _ = text.open("x").to_spans(annotation["result"])
    assert [annotation["text"][span.start : span.end] for span in spans] == [c + c.lower() * 2 for c in "ABCDEFGHIJK"]


@pytest.mark.parametrize(
    "name", ["sciencemuseum", "labic", "neotoma", "clulab_time", "humansignal_invoice", "humansignal_html"]
)
def test_users_config_is_served(backend, name):
    xml = shared(f"label-studio/users-files/{name}_config.xml").read_text()
    backend.post("/setup", messages.setup(config=xml))
    (text,) = parse_config(xml)
    label = text.labels[-1]
    result = [region(0, 4, label.alias or label.value, tag=label.tag, to=text.name)]
    body = messages.annotated(1, Document(""), config=xml, result=result)
    backend.send(body | {"task": body["task"] | {"data": {text.field: "Rome fell"}}})
    (prediction,) = backend.predict(["Rome rose"], config=xml, field=text.field)
    assert [(each["from_name"], each["to_name"], each["value"][label.kind]) for each in prediction["result"]] == [
        (label.tag, text.name, result[0]["value"]["labels"])
    ]
