"""`export --all`, and the task's data in every export."""

import json
from dataclasses import replace

import pytest

from benchmarks.stand_in_llm import stand_in
from demo import histories
from demo.project import CONFIG, unmark
from pyramid_ner.backend.delivery import everything
from pyramid_ner.backend.projects import decisions, forgetting
from pyramid_ner.backend.projects.vocabulary import set_vocabulary
from pyramid_ner.formats import read, read_vocabulary
from pyramid_ner.model import PyramidError
from pyramid_ner.model.suggest.recommender import Recommender
from pyramid_ner.model.text import Attribute, Document, Relation
from tests import clinic, corpus, messages
from tests.backend.web.test_tagging import all_that_is_stored
from tests.commands import invoke
from tests.model.suggest.test_token_classifier import make_classifier

ROME = unmark("We flew to {P Rome}.")
TWO_TEXTS = CONFIG.replace(
    "</Labels>",
    '</Labels><Labels name="t" toName="title"><Label value="Town"/></Labels><Text name="title" value="$title"/>',
)


@pytest.fixture
def export(tmp_path):
    def run(*flags):
        done = invoke("export", "--project", 1, "--data-dir", tmp_path / "data", *flags)
        run.warnings = [line for line in done.stderr.splitlines() if line.startswith("warning: ")]
        return done.stdout if "--out" in flags else [*map(json.loads, done.stdout.splitlines())]

    return run


def marked(row):
    return {(row["text"][span["start"] : span["end"]], span["label"]) for span in row["spans"]}


def test_open_tasks_get_what_annotators_are_shown_and_nothing_is_stored(trained, studio, export):
    for document in corpus.documents():
        studio.annotate(document)
    texts = [*(each.text for each in corpus.many(120)), "", "🙂 The Bank of Oslo opened today."]
    for text in texts:
        studio.add(text)
    before, rows = all_that_is_stored(trained), export("--all")
    assert all_that_is_stored(trained) == before and not export.warnings
    assert [row["task"] for row in rows] == [task["id"] for task in studio.tasks]
    assert rows[:31] == [row | {"labelled_by": "people"} for row in export()]
    assert {row["labelled_by"] for row in rows[31:]} == {"model"}
    shown = trained.predict(texts)
    assert [*map(marked, rows[31:])] == [*map(messages.suggested, shown)]
    scores = sorted(span["score"] for span in rows[-1]["spans"])
    assert len(scores) == 2 and scores == pytest.approx(sorted(each["score"] for each in shown[-1]["result"]), abs=1e-3)


def test_hidden_labels_and_max_usages_hold_as_in_the_editor(backend, studio, export):
    backend.set_options(CONFIG.replace('"Place"', '"Place" maxUsages="1"'), hide_labels=["Event"], blind_share=1)
    backend.list_phrases({"Rome": ["Place"], "Expo": ["Event"]})
    studio.add("Rome, Expo and Rome")
    (row,) = export("--all")
    assert ([span["label"] for span in row["spans"]], row["unknown_labels"]) == (["Place"], ["Event"])


def test_only_details_that_the_editor_would_show_are_written(backend, studio, export, monkeypatch):
    def described(self, text, spans, candidates, found):
        head, tail = sorted(spans)
        found = [Relation(head, tail, "causes", 0.9), Relation(tail, head, "gone", 0.9)]
        found += [Attribute(tail, "polarity", "present", 0.6), Attribute(tail, "polarity", "negated", 0.8)]
        return real(self, text, spans, candidates, [])._replace(shown=Document(text, (head, tail)).with_details(found))

    real = Recommender._described
    monkeypatch.setattr(Recommender, "_described", described)
    backend.post("/setup", messages.setup(config=clinic.CONFIG))
    backend.list_phrases({"Aspirin": ["Drug"], "rash": ["Effect"]})
    studio.add("Aspirin gave no rash")
    (row,) = export("--all")
    assert row["relations"] == [{"head": 0, "tail": 1, "label": "causes", "score": 0.9}]
    assert row["spans"][1]["attributes"] == {"polarity": ["negated"]}


def test_open_task_has_its_concepts(backend, studio, export):
    backend.post("/setup", messages.setup(config=histories.CONFIG))
    backend.list_phrases({"flu": ["Condition"]})
    set_vocabulary(backend.database, messages.key(), "conditions.csv", read_vocabulary(str(histories.VOCABULARY)))
    studio.add("She has the flu")
    (row,) = export("--all")
    assert [span["concept"] for span in row["spans"]] == ["C10"]


def test_a_text_is_peoples_only_if_their_work_counts_and_even_if_it_is_not_fetched_yet(backend, studio, export):
    event = unmark("We flew to {E Rome}.")
    backend.set_options(leave_out_annotators=[7])
    backend.send(studio.annotate(ROME), studio.annotate(ROME), studio.annotate(ROME), studio.annotate(ROME))
    studio.tasks[1]["annotations"] = [messages.annotated(2, event, at=5)["annotation"]]
    studio.tasks[2]["annotations"] = []
    studio.annotate(event)
    backend.send(studio.annotate(event, was_cancelled=True), studio.annotate(event, completed_by=7))
    backend.send(copy := studio.annotate(event, parent_prediction=1, lead_time=None, updated_by=None))
    copy["annotation"]["parent_prediction"] = None  # as when its prediction is deleted
    studio.annotate(Document("Nothing."))
    forgetting.forget_tasks(backend.settings, backend.database, messages.key(), [4])
    place, other, before = {("Rome", "Place")}, {("Rome", "Event")}, all_that_is_stored(backend)
    assert {row["task"]: (row["labelled_by"], marked(row)) for row in export("--all")} == {
        1: ("people", place),
        2: ("people", other),
        3: ("model", place),
        5: ("people", other),
        6: ("model", place),
        7: ("model", place),
        8: ("model", place),
        9: ("people", set()),
    }
    assert all_that_is_stored(backend) == before
    assert export.warnings == [
        "warning: there is no model yet, so only known phrases and other sources label the open tasks"
    ]


def test_decision_holds_in_both_kinds_of_row(backend, studio, export):
    backend.send(studio.annotate(ROME, updated_at="2020-01-01T00:00:00Z"))
    studio.annotate(ROME, updated_at="2020-01-01T00:00:00Z")  # which the backend has not fetched
    studio.add("To Rome")
    decisions.decide_phrase(backend.database, messages.key(), "Rome", "Event")
    assert [*map(marked, export("--all"))] == [{("Rome", "Event")}] * 3


def test_each_text_of_a_task_has_a_row_and_one_that_cannot_be_read_is_named(backend, studio, export):
    event = studio.annotate(ROME)
    event["task"]["data"]["title"] = "Added later"
    backend.send(event, messages.event("PROJECT_UPDATED", config=TWO_TEXTS, config_at=9))
    for data in ({"text": "Rome"}, {"text": "Oslo", "title": None}, {"other": 1}):
        studio.add(data)
    rows = [(row["task"], row["field"], row["text"], row["labelled_by"]) for row in export("--all")]
    assert sorted(rows) == [
        (1, "text", ROME.text, "people"),
        (1, "title", "Added later", "model"),
        (2, "text", "Rome", "model"),
        (3, "text", "Oslo", "model"),
    ]
    assert sorted(export.warnings)[:2] == [
        "warning: a text is left out of each of 3 tasks (2, 3, 4): the task has no text in its data field 'title'",
        "warning: a text is left out of task 4: the task has no text in its data field 'text'",
    ]


def test_files_are_fetched_and_work_on_a_missing_one_does_not_become_the_models(backend, studio, export):
    config = CONFIG.replace('value="$text"', 'value="$text" valueType="url"')
    studio.files |= {"a.txt": ROME.text, "c.txt": "To Rome"}
    backend.send(*(studio.annotate(replace(ROME, text=f"/data/upload/1/{n}.txt"), config=config) for n in "ab"))
    studio.add("/data/upload/1/c.txt")
    rows = [(row["task"], row["text"], row["original_text"][-5:], row["labelled_by"]) for row in export("--all")]
    assert rows == [(1, ROME.text, "a.txt", "people"), (3, "To Rome", "c.txt", "model")]
    assert "left out of task 2: Label Studio answered with 404" in export.warnings[-1]
    assert export() == [] and "each of 2 tasks (1, 2): the file was not fetched" in export.warnings[-1]


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_tasks_other_data_are_kept_and_never_taken_for_ours(backend, studio, export, tmp_path, flags):
    event = studio.annotate(ROME, config=CONFIG.replace("$text", "$body"))
    others = {"text": "t", "original_text": "o", "task": "ner", "spans": 3, "labelled_by": "model", "answer": "reject"}
    event["task"]["data"].update(others, body=ROME.text, meta={"ward": [1]}, id=5)
    backend.send(event)
    assert export(*flags) == [
        {"task": 1, "text": ROME.text, "spans": [{"start": 11, "end": 15, "label": "Place"}]}
        | ({"labelled_by": "people"} if flags else {})
        | {"meta": {"ward": [1]}, "id": 5, "original_text": "o", "original_original_text": "t", "original_task": "ner"}
        | {"original_spans": 3, "original_labelled_by": "model", "original_answer": "reject"}
    ]
    export(*flags, "--out", tmp_path / "out.jsonl")
    assert read(tmp_path / "out.jsonl") == [ROME]


def test_models_on_this_machine_are_asked_but_an_llm_gives_only_its_kept_answers(
    backend, studio, export, tmp_path, monkeypatch
):
    backend.post("/setup", messages.setup())
    flags = "--project", 1, "--data-dir", backend.settings.data_dir
    invoke("start-from", "--model", make_classifier(tmp_path / "classifier", {"Rome": "B-Place"}), *flags)
    with stand_in(lambda passage: [("Mars", "Place")]) as llm:
        monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        invoke("start-from", "--llm", "m", *flags)
        studio.add("From Mars")
        studio.add("Rome and Mars")
        backend.post("/predict", messages.predict([]) | {"tasks": studio.tasks[:1]})
        calls, rows = len(llm.requests), export("--all")
        assert len(llm.requests) == calls
    assert [*map(marked, rows)] == [{("Mars", "Place")}, {("Rome", "Place")}]
    assert export.warnings[-1] == "warning: 1 text labelled without the source llm: an export asks no LLM"


def test_export_that_cannot_be_right_is_refused(backend, studio, export, monkeypatch):
    backend.post("/setup", messages.setup())
    studio.add("Rome")
    with pytest.raises(PyramidError, match="nothing can label the open tasks yet"):
        export("--all")
    with pytest.raises(PyramidError, match="they need a file of their own"):
        export("--all", "--to", "conll")
    monkeypatch.delenv("LABEL_STUDIO_API_KEY")
    with pytest.raises(PyramidError, match="set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"):
        export("--all")


@pytest.mark.parametrize("cause", ["unexpected JSON", "`forget` has erased something"])
def test_failure_midway_leaves_the_earlier_file(backend, studio, export, tmp_path, monkeypatch, cause):
    def annotate(*given):
        if "forget" in cause:
            forgetting.forget_tasks(backend.settings, backend.database, messages.key(), [1])
        else:
            studio.tasks[-1]["predictions"] = None
        return real(*given)

    backend.send(studio.annotate(ROME))
    for number in range(120):
        studio.add(f"Text {number}")
    (out := tmp_path / "out").mkdir()
    export("--out", out / "all.jsonl")
    before, real = (out / "all.jsonl").read_bytes(), everything.annotate
    monkeypatch.setattr(everything, "annotate", annotate)
    with pytest.raises(PyramidError, match=cause):
        export("--all", "--out", out / "all.jsonl")
    assert [path.read_bytes() for path in out.iterdir()] == [before]
