"""Each kind of project through the whole loop, without a browser."""

import base64
import json
from dataclasses import dataclass

import pytest

from pyramid_ner.backend import limits
from pyramid_ner.backend.labelstudio.client import LabelStudio, LabelStudioError
from pyramid_ner.backend.labelstudio.config import not_served, parse_config
from pyramid_ner.backend.labelstudio.object_tag import tags_in_task
from pyramid_ner.backend.labelstudio.results import extent, written_labels
from pyramid_ner.backend.projects.tasks import TaskTexts
from pyramid_ner.backend.store import ProjectRow
from pyramid_ner.model import Span
from pyramid_ner.model.text import Document
from tests import corpus, messages

PLACE = '<Label value="Place"/>'
LABELS = f'<Labels name="ner" toName="t">{PLACE}</Labels>'
TEXT = '<Text name="t" value="$text"/>'
QUESTION = '<Text name="question" value="$question"/>'
DYNAMIC = f'<View><Labels name="ner" toName="t" value="$kinds"/>{TEXT}</View>'
TAXONOMY = """<Taxonomy name="ner" toName="t" labeling="true">
<Choice value="Place" alias="P"><Choice value="Town"/></Choice></Taxonomy>"""
REPEATED = f"""<Repeater on="$turns" indexFlag="{{{{i}}}}"><Text name="t{{{{i}}}}" value="$turns[{{{{i}}}}].text"/>
<Labels name="ner{{{{i}}}}" toName="t{{{{i}}}}">{PLACE}</Labels></Repeater>"""


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@dataclass
class Kind:
    tags: str
    data: object  # from a sentence
    label: str = "Place"

    @property
    def config(self):
        return f"<View>{self.tags}</View>"


KINDS = {
    "hypertext": Kind(
        f'{LABELS}<HyperText name="t" value="$html"/>', lambda text: {"html": f"<h1>😀 &amp;</h1>\n\n<p>{text}</p>"}
    ),
    "paragraphs": Kind(
        f'<ParagraphLabels name="ner" toName="t">{PLACE}</ParagraphLabels><Paragraphs name="t" value="$talk"/>',
        lambda text: {"talk": [{"author": "Kim", "text": "So?"}, {"author": "Lee", "text": f"😀 {text}"}]},
    ),
    "repeater": Kind(REPEATED, lambda text: {"turns": [{"text": "So?"}, {"text": text}]}),
    "indexed": Kind(f'{LABELS}<Text name="t" value="$a[1].b"/>', lambda text: {"a": [0, {"b": text}]}),
    "base64": Kind(
        f'{LABELS}<Text name="t" value="$text" encoding="base64unicode"/>', lambda text: {"text": encoded(f"é {text}")}
    ),
    "dynamic": Kind(DYNAMIC, lambda text: {"text": text, "kinds": [{"value": "Place", "alias": "P"}]}),
    "taxonomy": Kind(TAXONOMY + TEXT, lambda text: {"text": text}, "Place / Town"),
}


def marked(config, data, *marks):
    """The results that mark these phrases, with their labels, in the task's last text."""
    tag = tags_in_task(parse_config(config), data)[-1]
    shown = tag.open(tag.read(data))
    return shown.to_results(Span(at := shown.text.index(words), at + len(words), label) for words, label in marks)


def submit(backend, number, config, data, result):
    body = messages.annotated(number, Document(""), config=config, result=result)
    backend.send(body | {"task": body["task"] | {"data": data}})


def predict(backend, number, config, data):
    body = messages.predict([], config=config) | {"tasks": [{"id": number, "data": data}]}
    return backend.post("/predict", body)["results"][0]


def suggested(prediction):
    return {(each["value"]["text"], name) for each in prediction["result"] for name in written_labels(each["value"])}


def learned(backend):
    return [corpus.phrases(each.text, each.spans) for each in backend.documents()]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_mark_is_remembered_and_accepting_it_counts_as_work_saved(backend, kind):
    first, second = kind.data("We saw Rome."), kind.data("Is Rome far?")
    submit(backend, 1, kind.config, first, marked(kind.config, first, ("Rome", kind.label)))
    result = predict(backend, 2, kind.config, second)["result"]
    assert [each["value"] for each in result] == [marked(kind.config, second, ("Rome", kind.label))[0]["value"]]
    submit(backend, 2, kind.config, second, result)
    assert [*filter(None, learned(backend))] == [{("Rome", kind.label)}] * 2
    saved = backend.status()["work_saved"]
    assert (saved["accepted"], saved["edits"], list(saved["labels"])) == (1, 0, [kind.label])


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_source_proposes_and_gets_its_record(backend, kind):
    data = kind.data("Is Rome far?")
    backend.set_options(kind.config)
    backend.list_phrases({"Rome": [kind.label]})
    submit(backend, 1, kind.config, data, predict(backend, 1, kind.config, data)["result"])
    (source,) = backend.status()["sources"]
    assert list(source["labels"]) == [kind.label] and source["proposed"] == source["right"] == 1


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_interactive_mode_adds_the_other_occurrence(backend, kind):
    data = kind.data("Rome, and again Rome")
    (drawn,) = marked(kind.config, data, ("Rome", kind.label))
    body = {"tasks": [{"id": 1, "data": data}], "params": {"context": {"result": [drawn | {"id": "drawn"}]}}}
    (added,) = backend.post("/predict", messages.predict([], config=kind.config) | body)["results"][0]["result"]
    assert added["value"]["text"] == "Rome" and extent(added["value"])[0] == extent(drawn["value"])[0] + 16


@pytest.mark.parametrize("name", ["hypertext", "dynamic"])
def test_model_is_trained_and_serves(backend, name):
    kind = KINDS[name]
    for number, each in enumerate(corpus.documents(), 1):
        places = sorted(pair for pair in corpus.phrases(each.text, each.spans) if pair[1] == "Place")
        submit(backend, number, kind.config, kind.data(each.text), marked(kind.config, kind.data(each.text), *places))
    backend.train(config=kind.config)
    prediction = predict(backend, 999, kind.config, kind.data(corpus.documents()[0].text))
    assert messages.version(prediction) == "v1"
    assert prediction["result"] and all("model" in each["meta"]["source"] for each in prediction["result"])


def test_nothing_is_suggested_across_cells_but_across_a_line_break(backend):
    config, first = KINDS["hypertext"].config, {"html": "New York"}
    submit(backend, 1, config, first, marked(config, first, ("New York", "Place")))
    assert not predict(backend, 2, config, {"html": "<table><tr><td>New<td>York</table>"})["result"]
    assert suggested(predict(backend, 3, config, {"html": "New<br><b>Y</b>ork"})) == {("New\nYork", "Place")}


def offering(text, *kinds):
    return {"text": text, "kinds": [{"value": each} for each in kinds]}


def test_label_that_a_task_lacks_is_not_suggested_there_and_is_unknown_in_it(backend):
    first = offering("Ada in Rome", "Person", "Place")
    submit(backend, 1, DYNAMIC, first, marked(DYNAMIC, first, ("Ada", "Person"), ("Rome", "Place")))
    for number in (2, 3, 4):
        data = offering(f"Ada left Rome {number}", "Person")
        prediction = predict(backend, number, DYNAMIC, data)
        assert suggested(prediction) == {("Ada", "Person")}
        submit(backend, number, DYNAMIC, data, prediction["result"])
    assert [each.unknown for each in backend.documents()] == [set(), *[{"Place"}] * 3]
    assert suggested(predict(backend, 5, DYNAMIC, offering("Ada and Rome", "Place"))) == {("Rome", "Place")}


def test_label_map_joins_the_labels_of_old_and_new_tasks(backend):
    old = offering("In Rome", "City")
    submit(backend, 1, DYNAMIC, old, marked(DYNAMIC, old, ("Rome", "City")))
    backend.set_options(DYNAMIC, label_map={"City": "Town"})
    assert learned(backend) == [{("Rome", "Town")}]
    for kind in ("City", "Town"):
        assert suggested(predict(backend, 2, DYNAMIC, offering("To Rome", kind))) == {("Rome", kind)}


def test_training_finds_the_labels_of_tasks_that_were_stored_before_they_were_served(make_backend, brief_preset_file):
    backend = make_backend(preset=str(brief_preset_file))
    for number, kind in enumerate(["Person", "Place"], 1):
        data = offering(f"Florence {number}", kind)
        submit(backend, number, DYNAMIC, data, marked(DYNAMIC, data, ("Florence", kind)))
    with backend.database.write() as session:
        session.get_one(ProjectRow, messages.key()).task_labels = "{}"
    backend.train(config=DYNAMIC)
    assert [each.unknown for each in backend.documents()] == [{"Place"}, {"Person"}]


def test_taxonomy_writes_paths_with_aliases_and_an_attribute_is_no_label():
    config = f'<View>{TAXONOMY}{TEXT}<Taxonomy name="mood" toName="t" perRegion="true"/></View>'
    (result,) = marked(config, {"text": "Rome"}, ("Rome", "Place"), ("Rome", "Place / Town"))
    assert (result["type"], result["value"]["taxonomy"]) == ("taxonomy", [["P"], ["P", "Town"]])
    attribute = result | {"from_name": "mood", "value": result["value"] | {"taxonomy": [["Glad"]]}}
    spans = [Span(0, 4, "Place"), Span(0, 4, "Place / Town")]
    assert parse_config(config)[0].open("Rome").to_spans([result, attribute]) == (spans, {})


def test_taxonomy_of_leaves_comes_from_the_task():
    config = f'<View><Taxonomy name="n" toName="t" labeling="true" leafsOnly="true" value="$tree"/>{TEXT}</View>'
    data = {"tree": [{"value": "Place", "children": [{"value": "Town"}]}, {"value": "Person"}, "junk"]}
    assert list(tags_in_task(parse_config(config), data)[0].by_name) == ["Place / Town", "Person"]


@pytest.mark.parametrize("is_checked", [False, True])
def test_suggestions_that_label_studios_check_would_refuse_are_withheld(make_backend, monkeypatch, is_checked):
    def refuse(_, method, path, json):
        asked.append(json)
        raise LabelStudioError("400: Error validating prediction" if is_checked else "400: Each item should be dict")

    asked = []
    monkeypatch.setattr(LabelStudio, "request", refuse)
    backend = make_backend(LABEL_STUDIO_URL="http://127.0.0.1:8080", LABEL_STUDIO_API_KEY="token")
    mixed = Kind(LABELS.replace("<Labels ", '<Labels value="$kinds" ') + TEXT, KINDS["dynamic"].data)
    for number, (kind, fails) in enumerate([(KINDS["dynamic"], False), (KINDS["repeater"], True), (mixed, True)], 1):
        data = kind.data(f"Rome {number}")
        submit(backend, number, kind.config, data, marked(kind.config, data, ("Rome", "Place")))
        prediction = predict(backend, 9, kind.config, data)
        is_withheld = is_checked and fails
        assert (not prediction["result"], "warning" in prediction) == (is_withheld, is_withheld)
    assert asked == [{"task": 9, "result": [0]}]


def test_repeaters_nest():
    inner = f'<Text name="t_I_J" value="$a[I].b[J]"/><Labels name="n_I_J" toName="t_I_J">{PLACE}</Labels>'
    config = f'<Repeater on="$a" indexFlag="I"><Repeater on="$a[I].b" indexFlag="J">{inner}</Repeater></Repeater>'
    data = {"a": [{"b": ["one", "two"]}, {}, {"b": ["three"]}]}
    texts = {tag.name: tag.read(data) for tag in tags_in_task(parse_config(config), data)}
    assert texts == {"t_0_0": "one", "t_0_1": "two", "t_2_0": "three"}
    assert marked(config, data, ("three", "Place"))[0]["from_name"] == "n_2_0"


def test_plain_base64_shows_each_byte_as_a_character():
    (tag,) = parse_config(f'<View>{LABELS}<Text name="t" value="$text" encoding="base64"/></View>')
    assert tag.open(encoded("é Rome").rstrip("=") + "\n").text == "Ã© Rome"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("base64", {"text": "not base 64!"}, "the text is not in the encoding base64unicode"),
        ("hypertext", {"html": "s3://pages/1.html"}, "the data field 'html' holds the address of a file"),
        ("paragraphs", {"talk": "/data/upload/1/a.json"}, "the data field 'talk' holds the address of a file"),
        ("paragraphs", {"talk": [{"says": "Hi"}]}, "the turns have no key 'text'"),
        ("repeater", {"turns": [{}] * (limits.TEXTS_IN_A_TASK + 1)}, "the task repeats more than 1,000 texts"),
    ],
)
def test_unreadable_task_gets_a_warning_and_its_spans_are_counted(backend, name, data, cause):
    kind = KINDS[name]
    assert cause in predict(backend, 1, kind.config, data)["warning"]
    submit(backend, 1, kind.config, data, marked(kind.config, kind.data("Rome"), ("Rome", "Place")))
    backend.train(config=kind.config)
    assert f"1 span left out: {cause}" in backend.status()["messages"][0]


@pytest.mark.parametrize(
    ("text", "extra"), [("s3://a/b", 'valueType="text"'), ("s3://a/b is down", ""), ("https://example.com/a", "")]
)
def test_address_is_a_text_if_the_tag_says_so_or_it_is_no_stored_file(text, extra):
    (tag,) = parse_config(f'<View>{LABELS}<Text name="t" value="$text" {extra}/></View>')
    assert tag.open(text).text == text


def test_max_usages_keeps_the_likeliest_spans_of_a_whole_task():
    config = REPEATED.replace("<Labels ", '<Labels maxUsages="2" value="$kinds" ')
    config = config.replace(PLACE, f'{PLACE}<Label value="Free" maxUsages="9"/>')
    data = {"turns": [{"text": "abc"}, {"text": "def"}], "kinds": [{"value": "Own", "maxusages": "1"}]}
    task = TaskTexts(1, [tag.open(tag.read(data)) for tag in tags_in_task(parse_config(config), data)], None)
    found = [
        [Span(at, at + 1, label, score) for at, score in enumerate(scores) for label in ("Place", "Free", "Own")]
        for scores in ([0.5, 0.8, 0.6], [0.7, 0.1, 0.9])
    ]
    assert [sorted(spans) for spans in task.allowed(found)] == [
        [Span(0, 1, "Free"), Span(1, 2, "Free"), Span(1, 2, "Place"), Span(2, 3, "Free")],
        [Span(0, 1, "Free"), Span(1, 2, "Free"), Span(2, 3, "Free"), Span(2, 3, "Own"), Span(2, 3, "Place")],
    ]


def test_max_usages_limits_a_prediction_and_counts_for_each_region_in_a_taxonomy(backend):
    config, data = f"<View>{LABELS}{TEXT}</View>", {"text": "Rome and Oslo"}
    submit(backend, 1, config, data, marked(config, data, ("Rome", "Place"), ("Oslo", "Place")))
    assert len(predict(backend, 2, config.replace("<Label ", '<Label maxUsages="1" '), data)["result"]) == 1
    tree = TAXONOMY.replace('">\n', '" maxUsages="2"><Choice value="Name"/>')
    (tag,) = parse_config(f"<View>{tree}{TEXT}</View>")
    spans = [Span(at, at + 1, label) for at in (0, 1) for label in tag.by_name]
    assert TaskTexts(1, [tag.open("ab")], None).allowed([spans]) == [[*spans[:2], *spans[3:5]]]


def test_entities_are_served_beside_a_question_and_so_is_an_answer_without_one():
    assert not_served(f"<View>{QUESTION}{LABELS.replace('ner', 'answer_ner')}{TEXT}</View>") == ()
    assert not_served(f'<View><Header value="Mark it"/>{LABELS.replace("Place", "Answer")}{TEXT}</View>') == ()


def test_annotation_of_a_page_that_the_release_stored_is_read(backend, monkeypatch):
    """Its list of what was on offer has the `<Text>` alone."""
    config = f'<View>{LABELS}{TEXT}<Labels name="b" toName="h">{PLACE}</Labels><HyperText name="h" value="$h"/></View>'
    monkeypatch.setattr("pyramid_ner.backend.projects.events.on_offer", lambda xml: {"t": {"Place": "Place"}})
    data = {"text": "Hello", "h": "<b>Rome</b>"}
    submit(backend, 1, config, data, marked(config, data, ("Rome", "Place")))
    assert learned(backend) == [set(), {("Rome", "Place")}]


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (f'{LABELS}<Image name="t" value="$image"/>', "the Labels tag 'ner' is not served, as it labels the Image tag"),
        (f'{LABELS}<Text name="t" value="Title: $text"/>', "must be one data field"),
        (f'{LABELS}<Text name="t" value="$text" resolver="csv"/>', "has a resolver"),
        (f'<Repeater on="$a">{LABELS}</Repeater>{TEXT}', "not in the same Repeater"),
        (f'<Taxonomy name="n" toName="t" labeling="true" apiUrl="/x"/>{TEXT}', "its labels come from apiUrl"),
        (QUESTION + LABELS.replace("Place", "Answer") + TEXT, "it marks the answer to a question"),
        (f'<Header value="Q: $q"/>{LABELS.replace("ner", "answer")}{TEXT}', "it marks the answer to a question"),
        (f'<TextArea name="note" toName="t"/>{TEXT}', "the TextArea tag 'note' is not served"),
    ],
)
def test_what_is_not_served_is_named_whether_or_not_the_rest_is(backend, tags, cause):
    response = backend.http.post("/setup", json=messages.setup(config=f"<View>{tags}</View>"))
    assert response.status_code == 400 and cause in response.status
    config = f'<View>{tags}<Labels name="b" toName="u">{PLACE}</Labels><Text name="u" value="$u"/></View>'
    backend.set_options(config)
    assert cause in json.dumps(predict(backend, 1, config, {"u": "Rome"})["not_served"])


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_served_config_has_nothing_to_name(kind):
    assert not_served(kind.config) == ()
