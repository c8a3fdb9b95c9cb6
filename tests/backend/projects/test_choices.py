"""Choices for the whole text through the whole loop."""

import json
from dataclasses import replace

import pytest

from pyramid_ner import formats
from pyramid_ner.backend.labelstudio.config import not_served
from pyramid_ner.model import Choice, Document
from tests import clinic, messages
from tests.commands import invoke

TOPIC = '<Choices name="topic" toName="text"><Choice value="harm" alias="h"/><Choice value="help"/></Choices>'
KINDS = """<Taxonomy name="kinds" toName="text">
  <Choice value="Words"><Choice value="saw"/><Choice value="no"/></Choice></Taxonomy>"""
ONLY_CHOICES = f'<View><Text name="text" value="$text"/>{TOPIC}{KINDS}</View>'
WITH_SPANS = clinic.CONFIG.replace("</View>", f"{TOPIC}</View>")
HARM, HELP = "We saw no rose with Oslo.", "Oslo eased rose."


def chosen(name, kind, *values):
    return {"id": name, "from_name": name, "to_name": "text", "type": kind, "value": {kind: list(values)}}


def results(text):
    paths = [["Words", word] for word in ("saw", "no") if word in text.split()]
    return [chosen("topic", "choices", "help" if "eased" in text else "h"), chosen("kinds", "taxonomy", *paths)]


def annotated(number, text, result, config=ONLY_CHOICES, **fields):
    return messages.annotated(number, Document(text), config=config, result=result, **fields)


def suggest(backend, task, text, config=ONLY_CHOICES):
    body = messages.predict([], config=config) | {"tasks": [{"id": task, "data": {"text": text}}]}
    return backend.post("/predict", body)["results"][0]["result"]


def exported(backend, *flags):
    return invoke("export", "--project", 1, "--data-dir", backend.settings.data_dir, *flags).stdout


def test_project_with_only_choices_learns_suggests_counts_and_reports(backend, tmp_path):
    texts = [f"{each.text} {'a ' * turn}" for turn in range(2) for each in clinic.documents(140)]
    backend.send(*(annotated(number, text, results(text)) for number, text in enumerate(texts, 1)))
    backend.train(config=ONLY_CHOICES)
    assert not not_served(ONLY_CHOICES)
    scores = backend.status()["versions"][0]["scores"]
    assert scores["f1"] == scores["choices"]["f1"] > 0.9

    harm, help_ = suggest(backend, 501, HARM), suggest(backend, 502, HELP)
    assert harm[0]["value"] == {"choices": ["h"]}
    assert sorted(harm[1]["value"]["taxonomy"]) == [["Words", "no"], ["Words", "saw"]]
    assert [each["value"] for each in help_] == [{"choices": ["help"]}]
    backend.send(annotated(501, HARM, harm), annotated(502, HELP, [chosen("topic", "choices", "h")]))
    saved = backend.status()["work_saved"]["choices"]
    assert (saved["accepted"], saved["deleted"], saved["added"]) == (3, 1, 1)
    assert saved["labels"]["choice: topic = harm"]["accepted"] == 1

    (tagged,) = backend.post("/api/tag", {"project": 1, "texts": [HELP]})["results"]
    assert tagged == {"spans": [], "choices": {"topic": ["help"]}}
    backend.train(config=ONLY_CHOICES)
    assert backend.status()["versions"][0]["decision"] == "promoted"
    invoke("report", "--project", 1, "--data-dir", backend.settings.data_dir, "--out", page := tmp_path / "report.html")
    assert "choices are right" in page.read_text() and "choice: topic = harm" in page.read_text()
    assert backend.http.get("/").status_code == 200


@pytest.mark.usefixtures("briefly")
def test_choices_come_beside_spans_and_their_details(backend):
    for number, each in enumerate(clinic.documents(30), 1):
        backend.send(annotated(number, each.text, clinic.results(each) + results(each.text)[:1], WITH_SPANS))
    backend.train(config=WITH_SPANS)
    found = suggest(backend, 100, HELP, WITH_SPANS)
    assert [each["value"] for each in found if each.get("from_name") == "topic"] == [{"choices": ["help"]}]
    assert any(each["type"] == "labels" for each in found)


def test_vote_takes_the_choice_of_the_most(backend, tmp_path):
    for number, value in enumerate(("h", "help", "help"), 1):
        backend.send(annotated(number, HELP, [chosen("topic", "choices", value)], task=1, completed_by=number))
    assert json.loads(exported(backend))["choices"] == {"topic": ["help"]}
    assert backend.status()["agreement"]["choice: topic = help"]["f1"] == 0.5
    exported(backend, "--to", "label-studio", "--out", path := tmp_path / "tasks.json")
    assert formats.read(path) == [Document(HELP, choices=(Choice("topic", "help"),))]


def test_text_says_nothing_of_a_required_choice_that_it_lacks_or_of_another_texts(backend, tmp_path):
    required = TOPIC.replace("toName", 'required="true" toName')
    labels = '<Labels name="label" toName="title"><Label value="Drug"/></Labels><Text name="title" value="$title"/>'
    config = f'<View><Text name="text" value="$text"/>{required}{labels}</View>'
    for number, result in enumerate(([], results(HELP)[:1]), 1):
        event = annotated(number, HELP, result, config)
        event["task"]["data"]["title"] = "Oslo"
        backend.send(event)
    exported(backend, "--out", path := tmp_path / "rows.jsonl")
    kinds = frozenset({"choice: topic = harm", "choice: topic = help"})
    body, title = Document(HELP, unknown=frozenset({"Drug"})), Document("Oslo", unasked=kinds)
    expected = [replace(body, unasked=kinds), title, replace(body, choices=(Choice("topic", "help"),)), title]
    assert formats.read(path) == expected


def test_choice_that_the_config_lacks_is_counted(backend):
    backend.send(annotated(1, HELP, [chosen("topic", "choices", "other")]))
    said = invoke("export", "--project", 1, "--data-dir", backend.settings.data_dir).stderr
    assert "1 choice left out: the labeling config has no choice 'other' in 'topic'" in said
