"""Choices for the whole text, in a model of its own."""

import json

import pytest

from pyramid_ner import formats
from pyramid_ner.model import Choice, Document, Tagger, evaluate, train
from pyramid_ner.model.learning.ranking import measure_uncertainty
from tests import clinic
from tests.commands import invoke

pytestmark = pytest.mark.usefixtures("briefly")

HARM, HELP, FLAG = Choice("topic", "harm"), Choice("topic", "help"), Choice("flag", "negation")


def with_choices(document):
    choices = [HELP if "eased" in document.text else HARM, *[FLAG] * (" no " in document.text)]
    return document.with_details(choices)


SPANS = [each.with_details(()) for each in clinic.documents(40)]
CHOICES = [with_choices(Document(each.text)) for each in SPANS]
NEW = [with_choices(Document(text)) for text in ("Rome eased flew.", "We saw no flew with Rome.", "Rome gave flew.")]


@pytest.fixture
def chooser(preset_file):
    return train(CHOICES, preset_file, device="cpu")


def test_choices_are_learned_saved_and_left_out_where_people_leave_them_out(chooser, tmp_path):
    chooser.save(tmp_path / "model")
    loaded = Tagger.load(tmp_path / "model", "cpu")
    assert loaded.annotate([*(each.text for each in NEW), " "]) == [*NEW, Document(" ")]
    assert evaluate(loaded, NEW).choices.f1 == 1


def test_choices_change_no_weight_of_the_pyramid(preset_file):
    plain, choosing = (train(each, preset_file, device="cpu") for each in (SPANS, [*map(with_choices, SPANS)]))
    theirs = choosing.network.state_dict()
    assert all(weight.equal(theirs[name]) for name, weight in plain.network.state_dict().items())


def test_continued_model_keeps_the_choices_that_the_new_texts_lack(chooser):
    late = Choice("time", "late")
    more = [Document("York opened", choices=(late,)), Document("Lima closed")]
    found = train(more, start_from=chooser, device="cpu").annotate([each.text for each in (*NEW, more[0])])
    assert [set(each.choices) - {late} for each in found[:3]] == [set(each.choices) for each in NEW]
    assert late in found[3].choices


def test_text_of_an_unclear_class_is_the_more_uncertain(chooser):
    clear, unclear = map(measure_uncertainty, chooser.read([CHOICES[1].text, "Rome eased gave"]))
    assert 0 < sum(clear.words.values()) < sum(unclear.words.values())


def test_commands_train_score_and_predict_choices(preset_file, tmp_path):
    for name, documents in (("train", CHOICES), ("test", NEW)):
        formats.write(documents, tmp_path / f"{name}.jsonl", "jsonl")
    flags = "--out", tmp_path / "model", "--preset", preset_file, "--dev", tmp_path / "test.jsonl"
    assert "choices in 40 texts. F1" in " ".join(invoke("train", tmp_path / "train.jsonl", *flags).stdout.split())
    figures = json.loads(invoke("evaluate", tmp_path / "model", tmp_path / "test.jsonl", "--json").stdout)
    assert (figures["choices"]["f1"], figures["concepts"]["accuracy"]) == (1, None)
    assert "topic = help" in invoke("evaluate", tmp_path / "model", tmp_path / "test.jsonl").stdout
    (tmp_path / "wrong.jsonl").write_text(json.dumps({"text": NEW[0].text, "choices": {"topic": ["harm"]}}))
    assert json.loads(invoke("predict", tmp_path / "model", tmp_path / "wrong.jsonl").stdout)["choices"] == {
        "topic": ["help"]
    }


def test_file_of_spans_does_not_teach_that_texts_have_no_choice(preset_file, tmp_path):
    formats.write(SPANS, spans := tmp_path / "spans.jsonl", "jsonl")
    formats.write(CHOICES, choices := tmp_path / "choices.jsonl", "jsonl")
    assert invoke("train", spans, choices, "--out", tmp_path / "model", "--preset", preset_file).exit_code == 0
    tagger = Tagger.load(tmp_path / "model", "cpu")
    assert {value for name, value in tagger.chooser.classes.values if name == "topic"} == {"harm", "help"}
    assert evaluate(tagger, NEW).choices.f1 == 1
