"""Seeded property tests."""

import itertools
import json

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from demo.project import CONFIG
from pyramid_ner.backend.labelstudio.config import parse_config
from pyramid_ner.model.runtime.cells import collect_classes, to_cells, to_spans
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.text.spans import Document, Span
from pyramid_ner.model.text.tokens import tokenize
from pyramid_ner.model.training.examples import make_examples
from tests import corpus, messages

seeded = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
ANY_TEXT = st.text(st.characters(exclude_categories=[]) | st.sampled_from(" \n.a1"), max_size=120)
LABELS = st.sampled_from(["Place", "Event"])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([-1, 2**63, 1e400]) | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def documents(draw):
    text = draw(ANY_TEXT) + " a"
    tokens = tokenize(text)
    ends = st.lists(st.integers(0, len(tokens) - 1), min_size=2, max_size=2).map(sorted)
    marks = draw(st.lists(st.tuples(ends, LABELS), max_size=5))
    return Document(text, tuple(sorted({Span(tokens[a].start, tokens[b].end, label) for (a, b), label in marks})))


@seeded
@given(documents())
def test_spans_survive_windows_and_pyramid_targets(tagger, document):
    preset = tagger.preset.model_copy(update={"segment": 8})
    (encoded,) = encode_texts([document.text], tagger.encoders, preset, None)
    words = [word for window in encoded.windows for word in window.words[window.own]]
    assert words == [document.text[start:end] for start, end in tokenize(document.text)]
    gold = to_cells(document, encoded.tokens, preset.depth)
    tags = collect_classes([gold])
    targets = torch.cat([each.targets(preset.depth) for each in make_examples(gold, tags, encoded.windows)])
    found = to_spans(torch.eye(len(tags))[targets.clamp(min=0)], tags, encoded.tokens, 0.5)
    assert set(found) <= set(document.spans) and len(document.spans) - len(found) == gold.left_out.total()


@seeded
@given(documents(), st.booleans())
def test_spans_survive_label_studios_results(document, multiple):
    (tag,) = parse_config(CONFIG.replace('toName="text"', 'toName="text" choice="multiple"') if multiple else CONFIG)
    written = json.loads(json.dumps(tag.open(document.text).to_results(document.spans)))
    assert sorted(tag.open(document.text).to_spans(written)[0]) == list(document.spans)
    assert len({each["id"] for each in written}) == len(written)


def events_in(project):
    one, two, three = corpus.documents()[:3]
    return [
        *(messages.annotated(1, each, at=at, project=project) for at, each in enumerate((one, two, three))),
        messages.annotated(2, three, task=1, at=3, project=project, completed_by=2),
        messages.annotated(2, three, task=1, at=4, project=project, completed_by=2, was_cancelled=True),
        *(messages.annotated(number, one, project=project) for number in (3, 4, 5)),
        messages.event("ANNOTATIONS_DELETED", project, annotations=[{"id": 3}]),
        messages.event("TASKS_DELETED", project, tasks=[{"id": 4}]),
    ]


PROJECT_NUMBERS = itertools.count(1)


@settings(seeded, max_examples=30)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=14))
def test_any_order_of_events_gives_the_same_store(backend, order):
    stores = []
    for indexes in (order, sorted(set(order))):
        events = events_in(project := next(PROJECT_NUMBERS))
        backend.send(*(events[index] for index in indexes))
        stores.append(backend.stored(messages.key(project)))
    assert stores[0] == stores[1]


def places(value, path=()):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places(inner, (*path, key))


def with_value(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = with_value(value[path[0]], path[1:], new)
    return copy


BODIES = [
    ("/setup", messages.setup() | {"extra_params": {"thresholds": {"Place": 0.5}, "leave_out_annotators": [5]}}),
    ("/predict", messages.predict(["We flew to Rome."])),
    (
        "/predict",
        messages.predict(["Rome, Rome"]) | {"params": {"context": {"result": [messages.region(0, 4, "Place")]}}},
    ),
    ("/webhook", messages.annotated(1, corpus.documents()[1], at=9)),
    ("/webhook", messages.annotated(1, corpus.documents()[1], at=9)),
    ("/webhook", messages.event("TASKS_DELETED", tasks=[{"id": 30}])),
    ("/versions", {"project": messages.key()}),
]


@settings(seeded, max_examples=500)
@given(st.sampled_from([(path, body, place) for path, body in BODIES for place in places(body)]), ANY_JSON)
@pytest.mark.slow
def test_no_body_gives_a_500(trained, case, junk):
    path, body, place = case
    sent = json.dumps(with_value(body, place, junk))
    assert trained.http.post(path, data=sent, content_type="application/json").status_code in (200, 400)
    assert trained.http.get("/").status_code == trained.http.get("/?project=" + messages.key()).status_code == 200


ATTRIBUTES = st.dictionaries(
    st.sampled_from(["name", "toName", "value", "alias", "choice", "valueType"]),
    st.sampled_from(["text", "$text", "$", "$a.b", "Place", "url", "multiple", "", ",", "a/b", "&#10;", "é"]),
)
TAGS = st.sampled_from(["View", "Text", "Labels", "Label", "HyperText", "labels"])


def element(tag, attributes, inner=()):
    return f"<{tag} {' '.join(f'{key}={value!r}' for key, value in attributes.items())}>{''.join(inner)}</{tag}>"


XML = st.recursive(
    st.builds(element, TAGS, ATTRIBUTES),
    lambda inner: st.builds(element, TAGS, ATTRIBUTES, st.lists(inner)),
    max_leaves=6,
)


@pytest.mark.parametrize(
    "around", ["{}", CONFIG.replace("{", "").replace("}", "").replace("<Style>", "{}<Style>")], ids=["alone", "added"]
)
@settings(seeded, max_examples=80)
@given(XML | ANY_TEXT)
def test_no_config_gives_a_500(trained, around, xml):
    config = around.format(xml)
    for path, body in (
        ("/setup", messages.setup(config=config)),
        ("/predict", messages.predict(["Rome"], config=config)),
    ):
        assert trained.http.post(path, json=body).status_code in (200, 400)
