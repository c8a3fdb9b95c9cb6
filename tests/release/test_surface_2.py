"""What the second release's `docs/reference.md` lists beyond the first one's."""

import json
import re

import pytest
import spacy

from pyramid_ner import formats, model
from tests.release.test_surface import CONFIG

READING = "--format --text-field --columns"
SOURCES = "--model --phrases --patterns --examples --llm --ignore-case --map"
FLAGS = {
    "serve": "--model",
    "disconnect": "--url --token --project --backend-url",
    "review": f"--project --json --preset --device --cache --dismiss --data-dir {READING}",
    "test-set": f"--project --ground-truth --clear --data-dir {READING}",
    "start-from": f"--from-project --budget --predictions {SOURCES} {READING}",
    "sources": "--project --remove --json --data-dir",
    "export": "--to --flat --split --group-by",
    "train": f"--unlabelled --from {READING}",
    "evaluate": f"--errors {READING}",
    "predict": READING,
    "convert": f"--out --flat --split --group-by {READING}",
    "simulate": f"{SOURCES} {READING}",
}
SCORE = "precision recall f1 gold predicted correct f1_interval"
OPTIONS = {
    "nesting": "never",
    "review_annotations": False,
    "review_tab": False,
    "weigh_annotators": False,
    "blind_share": 0.25,
    "self_training": False,
}


def lacks(value, keys):
    return set(keys.split()) - value.keys()


@pytest.mark.parametrize("command", FLAGS)
def test_command_takes_its_flags(installation, command):
    shown = installation.run(command, "--help", COLUMNS="200")
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[a-z-]+", shown))


def test_routes_answer_with_their_keys(second):
    with second.serving(PYRAMID_WORKERS="0", PYRAMID_JOBS="sync,train,rank,fill,ask") as http:
        team, clinic = http.get("/api/projects").json()
        assert not lacks(team, "sources test_texts review")
        (version,) = [each for each in team["versions"] if each["version"] == "v2"]
        assert not any(lacks(version[key], f"{SCORE} labels served") for key in ("scores", "test_scores"))
        assert not lacks(clinic["versions"][-1]["scores"], "relations attributes")
        keys = "name kind model size calls budget retired message proposed right precision interval labels"
        assert {each["name"]: lacks(each, keys) for each in team["sources"]}["patterns"] == set()

        review = http.get("/api/projects/1/review").json()
        assert not lacks(review, "open_findings lacking_examples blind reviewed_at message")
        keys = "id task annotation annotator kind start end score label proposed text before after elsewhere"
        assert not lacks(review["findings"][0], keys)
        keys = "id name tasks spans error_rate error_interval errors agreement ground_truth seconds concern weight"
        assert not lacks(review["annotators"][0], keys)
        assert not lacks(review["forecast"], "gain interval")
        assert not lacks(review["confusion"][0], "annotated model count examples")

        text = "We flew to Cape Town."
        (tagged,) = http.post("/api/tag", json={"project": 1, "texts": [text]}).json()["results"]
        assert (11, 20, "Place") in [(each["start"], each["end"], each["label"]) for each in tagged["spans"]]
        asked = {"project": team["project"], "tasks": [{"id": 2000, "data": {"text": text}}]}
        assert http.post("/predict", json=asked).json()["results"][0]["result"][0]["meta"]["source"]

        new = {"project": "4.1798172343", "schema": CONFIG}
        assert http.post("/setup", json=new | {"extra_params": json.dumps(OPTIONS)}).status_code == 200
        for key in OPTIONS:  # a key that is no longer known would be ignored
            assert key in http.post("/setup", json=new | {"extra_params": json.dumps({key: [1]})}).json()["error"]


def test_model_is_served_alone(second):
    with second.serving("--model", "model") as http:
        (tagged,) = http.post("/api/tag", json={"texts": ["Lima gave rained."]}).json()["results"]
    assert not lacks(tagged["spans"][0], "start end label score") and not lacks(
        tagged["relations"][0], "head tail label"
    )


@pytest.mark.parametrize("name", ["jsonl", "label-studio", "conll", "spacy", "hugging-face", "brat", "dygie"])
def test_format_is_written_and_read(tmp_path, name):
    document = model.Document("Bank of Rome", (model.Span(0, 12, "Organisation"), model.Span(8, 12, "Place")))
    formats.write(documents=[document], path=tmp_path / "out", format=name, flat=False)
    (read,) = formats.read(path=tmp_path / "out", format=name, text_field=None, columns=None)
    assert (read.text.strip(), set(read.spans)) == (document.text, set(document.spans))


def test_python_names_and_the_spacy_component(second, monkeypatch):
    monkeypatch.chdir(second.folder)
    tagger = model.Tagger.load("model", device="cpu")
    (found,) = tagger.annotate(texts=["Lima gave rained."])
    drug, effect = found.spans
    relation = model.Relation(head=drug, tail=effect, label="causes", score=1.0)
    attribute = model.Attribute(span=effect, name="polarity", value="present", score=1.0)
    assert (list(found.relations), list(found.attributes)) == ([relation], [attribute])

    gold = [model.Document(text=found.text, spans=(drug, effect), relations=(relation,), attributes=(attribute,))]
    scores = model.evaluate(tagger=tagger, documents=gold)
    parts = scores, scores.relations, scores.attributes, scores.labels["Drug"]
    assert {(each.precision, each.recall, each.f1) for each in parts} == {(1, 1, 1)}

    continued = model.train(documents=gold, preset=None, start_from=tagger, dev=(), unlabelled=(), seed=0, device="cpu")
    continued.save(path="continued")
    nlp = spacy.blank("en")
    nlp.add_pipe("pyramid_ner", config={"model": "continued", "spans_key": "found", "device": "cpu"})
    doc = nlp(found.text)
    assert [(span.text, span.label_) for span in doc.spans["found"]] == [("Lima", "Drug"), ("rained", "Effect")]
