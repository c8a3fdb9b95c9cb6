"""Concepts through the whole loop."""

import json
import shutil

import pytest

from pyramid_ner import formats
from pyramid_ner.backend.labelstudio.config import not_served
from pyramid_ner.model import Document, Span, Tagger
from tests import messages
from tests.commands import invoke

CONFIG = """<View>
  <Labels name="label" toName="text"><Label value="Disease" alias="d"/><Label value="Person"/></Labels>
  <Text name="text" value="$text"/>
  <TextArea name="concept" toName="text" perRegion="true" displayMode="region-list" whenLabelValue="d"/>
</View>"""
VOCABULARY = """id,name,synonyms,alt_ids
X1,Heart attack,Myocardial infarction,OLD1
X2,Common cold,Cold,
X3,Cold injury,Frostbite,
"""


@pytest.fixture
def project(backend, tmp_path):
    """With a glossary that finds the spans, and a vocabulary."""
    backend.post("/setup", messages.setup(config=CONFIG))
    backend.list_phrases({"heart attack": ["Disease"], "cold": ["Disease"], "zzq": ["Disease"], "Cold": ["Person"]})
    (tmp_path / "diseases.csv").write_text(VOCABULARY)
    assert "the 3 concepts of diseases.csv" in run(backend, "start-from", "--vocabulary", tmp_path / "diseases.csv")
    return backend


@pytest.fixture
def reviewing(project, make_backend, briefly):
    return make_backend(jobs="sync,train,review")


def run(backend, command, *flags):
    done = invoke(command, "--project", 1, "--data-dir", backend.settings.data_dir, *flags)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def typed(start, end, *lines, tag="concept"):
    region = messages.region(start, end, "d")
    box = {"from_name": tag, "type": "textarea", "value": {"start": start, "end": end, "text": list(lines)}}
    return [region, region | box]


def submit(backend, number, text, result, config=CONFIG, **fields):
    backend.send(messages.annotated(number, Document(text), config=config, result=result, at=number, **fields))


def suggest(backend, task, text, config=CONFIG):
    body = messages.predict([], config=config) | {"tasks": [{"id": task, "data": {"text": text}}]}
    return backend.post("/predict", body)["results"][0]["result"]


def shown(results):
    return [line for each in results if each["type"] == "textarea" for line in each["value"]["text"]]


def concepts(backend):
    return [span.get("concept") for line in run(backend, "export").splitlines() for span in json.loads(line)["spans"]]


def test_span_gets_its_likeliest_concept_and_the_next_ones_in_its_note(project):
    found = suggest(project, 1, "Mr Cold had a cold, a heart attack and zzq")
    assert shown(found) == ["Common cold [X2]", "Heart attack [X1]"]
    assert "Other concepts: Cold injury [X3]" in found[1]["meta"]["text"][0]
    (tagged,) = project.post("/api/tag", {"project": 1, "texts": ["Mr Cold had a cold"]})["results"]
    assert [span.get("concept") for span in tagged["spans"]] == [None, "X2"]


def test_correction_shows_in_the_next_task_and_counts_as_edits(project):
    found = suggest(project, 1, "A cold and a heart attack")
    found[2]["value"]["text"] = ["frostbite"]
    submit(project, 1, "A cold and a heart attack", found)
    assert shown(suggest(project, 2, "Such a cold")) == ["Cold injury [X3]"]
    assert concepts(project) == ["X3", "X1"]
    saved = project.status()["work_saved"]["concepts"]["labels"]["concept: Disease"]
    assert (saved["accepted"], saved["deleted"], saved["added"]) == (1, 1, 1)


def corrected(backend, task, text, *lines, **fields):
    """Submits the suggestion with these lines in its first concept's box."""
    found = suggest(backend, task, text)
    box = next(each for each in found if each["type"] == "textarea")
    box["value"]["text"] = list(lines)
    submit(backend, task, text, [each for each in found if lines or each is not box], **fields)


@pytest.mark.parametrize("lines", [[], [" "], ["Sniffles"]])
def test_concept_that_was_taken_away_is_not_suggested_until_someone_gives_it_again(project, lines):
    submit(project, 1, "One cold", typed(4, 8, "X2"))
    corrected(project, 2, "A cold and a heart attack", *lines)
    found = suggest(project, 3, "A cold, a heart attack")
    assert shown(found) == ["Heart attack [X1]"]
    assert "Possible concepts: Common cold [X2]; Cold injury [X3]" in found[0]["meta"]["text"][0]
    assert concepts(project) == ["X2", "".join(lines).strip() or None, "X1"]
    submit(project, 3, "A cold, a heart attack", found)
    assert shown(suggest(project, 4, "My cold")) == []
    submit(project, 4, "My cold", typed(3, 7, "X2"))
    assert shown(suggest(project, 5, "His cold")) == ["Common cold [X2]"]


def test_work_that_did_not_start_from_a_suggested_concept_takes_none_away(project):
    submit(project, 1, "A cold", typed(2, 6))
    submit(project, 2, "My cold", typed(3, 7, "OTHER:1"))
    assert shown(suggest(project, 3, "His cold")) == ["Common cold [X2]"]
    submit(project, 3, "His cold", [each | {"origin": "manual"} for each in typed(4, 8)])
    assert shown(suggest(project, 4, "Her cold")) == ["Common cold [X2]"]


def test_corrections_under_an_old_vocabulary_take_no_concept_of_the_new_one_away(project, tmp_path):
    corrected(project, 1, "A cold", "X3")
    (tmp_path / "new.csv").write_text("id,name\nC1,Cold\n")
    run(project, "start-from", "--vocabulary", tmp_path / "new.csv")
    assert shown(suggest(project, 2, "My cold")) == ["Cold [C1]"]


def test_without_a_vocabulary_an_emptied_box_is_a_correction_too(project):
    run(project, "sources", "--remove", "vocabulary")
    submit(project, 1, "A cold", typed(2, 6, "IL[2]"))
    assert shown(suggest(project, 2, "My cold")) == ["cold [IL[2]]"]
    corrected(project, 2, "My cold")
    assert shown(suggest(project, 3, "His cold")) == [] and concepts(project) == ["IL[2]", None]


@pytest.mark.parametrize("named", [1, 2])
def test_without_a_vocabulary_a_name_stands_for_the_id_that_was_typed_with_it(project, named):
    run(project, "sources", "--remove", "vocabulary")
    for task in (1, 2):
        words, line = ("cold", "Sniffles [S1]") if task == named else ("zzq", "sniffles")
        submit(project, task, words, typed(0, len(words), line))
        found = suggest(project, 3, "A zzq")
    assert shown(found) == ["Sniffles [S1]"] and concepts(project) == ["S1", "S1"]
    run(project, "forget", "--task", named)
    assert shown(suggest(project, 3, "A zzq")) == ["zzq [sniffles]"]


def test_id_or_listed_name_is_resolved_and_anything_else_is_kept_as_typed(project):
    for number, line in enumerate(("old1", " myocardial infarction", "Whatever [X1]", "Heart thing [X9]"), 1):
        submit(project, number, f"MI {number}", typed(0, 2, line))
    assert concepts(project) == ["X1", "X1", "X1", "X9"]
    report = json.loads(run(project, "report", "--json"))
    assert (report["concepts"], report["vocabulary"]["concepts"]) == ({"spans": 4, "distinct": 2}, 3)


def test_vote_compares_concepts_however_they_are_typed(project):
    for number, line in enumerate(("X2", "Heart attack", "OLD1"), 1):
        submit(project, number, "MI", typed(0, 2, line), task=1, completed_by=number)
    assert concepts(project) == ["X1"]


def test_typed_ids_are_the_vocabulary_once_that_is_removed_and_forget_takes_them_away(project):
    assert "3 concepts" in run(project, "sources")
    run(project, "sources", "--remove", "diseases.csv")
    assert not list((project.settings.data_dir / "vocabularies").iterdir())
    assert shown(suggest(project, 1, "A cold")) == []
    submit(project, 1, "A cold", typed(2, 6, "Sniffles [S1]"))
    assert shown(suggest(project, 2, "My cold")) == ["Sniffles [S1]"]
    run(project, "forget", "--task", 1)
    assert "S1" not in json.dumps(suggest(project, 2, "My cold"))


def test_new_vocabulary_replaces_the_old_and_a_lost_index_is_made_again(project, tmp_path):
    submit(project, 1, "MI", typed(0, 2, "Heart attack"))
    (tmp_path / "cuis.csv").write_text("cui,name\nC1,heart attack\n")
    run(project, "start-from", "--phrases", tmp_path / "cuis.csv")
    (index,) = (project.settings.data_dir / "vocabularies").glob("*/*")
    shutil.rmtree(index)
    assert concepts(project) == ["C1"] and shown(suggest(project, 2, "A heart attack")) == ["heart attack [C1]"]
    run(project, "forget", "--all")
    assert not index.parent.exists()


def test_lone_text_area_holds_concepts_only_while_there_is_a_vocabulary(project):
    config = CONFIG.replace('"concept"', '"code"')
    project.post("/setup", messages.setup(config=config))
    assert "only if the project has a vocabulary" in not_served(config)[0]
    assert shown(suggest(project, 1, "A cold", config)) == ["Common cold [X2]"]
    submit(project, 1, "A cold", typed(2, 6, "X3", tag="code"), config)
    assert concepts(project) == ["X3"]
    run(project, "sources", "--remove", "vocabulary")
    (span,) = json.loads(run(project, "export"))["spans"]
    assert "concept" not in span and span["other_results"][0]["value"] == {"text": ["X3"]}


def test_examples_are_not_stripped_of_concepts_and_choices_in_silence(project, tmp_path):
    row = {"text": "MI", "spans": [{"start": 0, "end": 2, "label": "Disease", "concept": "X1"}], "choices": {"a": "b"}}
    (path := tmp_path / "old.jsonl").write_text(json.dumps(row))
    said = invoke("start-from", "--project", 1, "--data-dir", project.settings.data_dir, "--examples", path).stderr
    assert "and not its choices or concepts" in " ".join(said.split())


def review(backend):
    backend.train(config=CONFIG)
    return json.loads(run(backend, "review", "--json"))


def test_concept_that_the_vocabulary_lacks_is_a_finding_whose_proposal_can_be_accepted(reviewing):
    submit(reviewing, 1, "MI", typed(0, 2, "Heart atack"))
    (finding,) = review(reviewing)["findings"]
    assert (finding["kind"], finding["concept"], finding["proposed_concept"]) == (
        "unknown_concept",
        "Heart atack",
        "X1",
    )
    assert "“Heart atack” is not" in run(reviewing, "review")
    assert "Heart atack" not in run(reviewing, "report", "--json")
    assert "stands for X1" in run(reviewing, "decide", "--accept", finding["id"])
    assert concepts(reviewing) == ["X1"] and not json.loads(run(reviewing, "review", "--json"))["findings"]


def test_dispute_about_a_concept_is_decided_until_someone_gives_a_new_one(reviewing, tmp_path):
    for number, lines in enumerate((["X2"], ["X2"], ["Frostbite"], []), 1):
        submit(reviewing, number, "cold", typed(0, 4, *lines), task=1, completed_by=number)
    (dispute,) = review(reviewing)["disputes"]
    options = {each["concept"]: each for each in dispute["options"]}
    assert {id_: (each["annotators"], each["holds"]) for id_, each in options.items()} == {
        "X2": ([1, 2], True),
        "X3": ([3], False),
        None: ([4], False),
    }
    run(reviewing, "report", "--out", page := tmp_path / "report.html")
    assert "No concept" in page.read_text()
    run(reviewing, "decide", "--accept", options["X3"]["id"])
    assert concepts(reviewing) == ["X3"] and not review(reviewing)["disputes"]
    assert shown(suggest(reviewing, 2, "A cold")) == ["Cold injury [X3]"]
    submit(reviewing, 5, "cold", typed(0, 4, "X1"), task=1, completed_by=5)
    assert concepts(reviewing) == ["X2"]


def test_typed_names_are_voted_on_and_decided_as_their_ids(reviewing):
    run(reviewing, "sources", "--remove", "vocabulary")
    for number, line in enumerate(("sniffles", "S1", "Chill [S2]"), 1):
        submit(reviewing, number, "cold", typed(0, 4, line), task=1, completed_by=number)
    submit(reviewing, 4, "flu", typed(0, 3, "Sniffles [S1]"))
    (dispute,) = review(reviewing)["disputes"]
    assert [(each["concept"], each["annotators"]) for each in dispute["options"]] == [("S1", [1, 2]), ("S2", [3])]
    run(reviewing, "decide", "--accept", dispute["options"][1]["id"])
    assert concepts(reviewing) == ["S2", "S1"] and not json.loads(run(reviewing, "review", "--json"))["disputes"]


def test_span_that_is_drawn_gets_its_concept_and_so_do_its_repeats(project):
    def answer(*drawn):
        body = messages.predict(["A cold, a cold"], config=CONFIG)
        body["params"]["context"] = {"result": drawn}
        results = project.post("/predict", body)["results"][0]["result"]
        return {(each["value"]["start"], *each["value"]["text"]) for each in results if each["type"] == "textarea"}

    assert answer(messages.region(2, 6, "d")) == {(2, "Common cold [X2]"), (10, "Common cold [X2]")}
    assert answer(*typed(0, 6, "X3")) == set()


@pytest.mark.usefixtures("briefly")
def test_exported_model_has_the_projects_concepts_and_gives_another_project_its_vocabulary(project, tmp_path):
    submit(project, 1, "MI", typed(0, 2, "X1"))
    project.train(config=CONFIG)
    run(project, "export", "--version", "current", "--out", folder := tmp_path / "model")
    links = Tagger.load(folder, "cpu").linking.links("MI", [Span(0, 2, "Disease"), Span(0, 2, "Person")])
    assert [(each.span.label, each.concept) for each in links] == [("Disease", "X1")]
    card = (folder / "README.md").read_text()
    assert "the phrase can be worked out" in card and "no annotated text or phrase" not in card
    run(project, "sources", "--remove", "vocabulary")
    run(project, "start-from", "--model", folder)
    assert "3 concepts" in run(project, "sources")


def test_concepts_go_through_label_studios_files(project, tmp_path):
    submit(project, 1, "MI", typed(0, 2, "Heart attack"))
    run(project, "export", "--to", "label-studio", "--out", path := tmp_path / "tasks.json")
    assert [(each.span, each.concept) for each in formats.read(path)[0].links] == [(Span(0, 2, "Disease"), "X1")]
