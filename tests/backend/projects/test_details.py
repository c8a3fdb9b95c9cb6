"""Relations and attributes through the whole loop."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.projects.schema import LabelSchema
from pyramid_ner.backend.store.tables import ProjectRow
from pyramid_ner.formats import read
from pyramid_ner.model.learning.weights import Evidence
from tests import clinic, messages
from tests.commands import invoke

NEW = clinic.read("{D Oslo} gave {E rose} and no {E flew}. | 1 causes 2, 2 polarity=present, 3 polarity=negated")


def documents(backend):
    with backend.database.read() as session:
        schema = LabelSchema.of(session.get(ProjectRow, messages.key()))
    return [text.merged(Evidence()) for text in schema.read(backend.stored())]


def suggest(backend, task, text):
    body = messages.predict([], config=clinic.CONFIG) | {"tasks": [{"id": task, "data": {"text": text}}]}
    return backend.post("/predict", body)["results"][0]["result"]


def test_details_are_learned_scored_suggested_counted_and_shown(backend):
    backend.send(*(clinic.annotated(number, each) for number, each in enumerate(clinic.documents(125), 1)))
    backend.train(config=clinic.CONFIG)
    scores = backend.status()["versions"][0]["scores"]
    assert min(part[sort]["f1"] for part in (scores, scores["served"]) for sort in ("relations", "attributes")) > 0.9

    accepted, corrected = suggest(backend, 201, NEW.text), suggest(backend, 202, NEW.text)
    corrected[-1]["labels"] = ["treats"]
    backend.send(clinic.annotated(201, NEW, result=accepted), clinic.annotated(202, NEW, result=corrected))
    assert clinic.facts(NEW) in [clinic.facts(each) for each in documents(backend) if each.task == "201"]
    saved = backend.status()["work_saved"]
    assert (saved["spans"], saved["edits"], list(saved["labels"])) == (12, 2, ["Drug", "Effect"])
    assert (saved["attributes"]["saved"], saved["relations"]["saved"]) == (1, 0)
    assert saved["relations"]["labels"]["relation: treats"]["added"] == 1

    page = backend.http.post("/", data={"project": messages.key(), "action": "try", "text": NEW.text}).text
    assert "<bdi>Oslo</bdi> → <bdi>rose</bdi>: <bdi>causes</bdi>" in page
    for screen in ("model", "annotators"):  # the scores, and the edits
        page = backend.http.get(f"/?project=1&page={screen}").text
        assert page.count("All relations") == page.count("Attribute: polarity = negated") == 1
    (tagged,) = backend.post("/api/tag", {"project": 1, "texts": [NEW.text]})["results"]
    assert [(each["head"], each["label"], each["tail"]) for each in tagged["relations"]] == [(0, "causes", 1)]
    assert tagged["spans"][2]["attributes"] == {"polarity": ["negated"]}

    backend.post("/setup", messages.setup(config=clinic.CONFIG.replace('<Relation value="causes"/>', "")))
    (tagged,) = backend.post("/api/tag", {"project": 1, "texts": [NEW.text]})["results"]
    assert "relations" not in tagged and "attributes" in tagged["spans"][2]


def test_labels_tag_that_is_per_region_is_an_attribute(backend):
    config = clinic.CONFIG.replace("Choices", "Labels").replace("<Choice ", "<Label ")

    def annotated(number, document):
        result = json.loads(json.dumps(clinic.results(document)).replace('"choices"', '"labels"'))
        return clinic.annotated(number, document, config, result=result)

    backend.send(annotated(1, NEW))
    assert [(each.spans, each.details) for each in documents(backend)] == [(NEW.spans, NEW.details)]
    backend.post("/predict", messages.predict(["", "", NEW.text], config=config))
    backend.send(annotated(2, NEW))
    saved = backend.status()["work_saved"]
    assert (list(saved["labels"]), saved["attributes"]["added"]) == (["Drug", "Effect"], 2)


def test_work_from_before_the_config_had_relations_says_nothing_of_them(backend):
    before = clinic.CONFIG.replace("Relations>", "View>")
    plain = NEW.with_details(NEW.attributes)
    backend.send(clinic.annotated(1, plain, before), clinic.annotated(2, NEW, at=1), clinic.annotated(3, plain, at=2))
    assert [each.unasked for each in documents(backend)] == [{"relation: causes"}, set(), set()]
    exported = backend.settings.data_dir / "export.jsonl"
    invoke("export", "--project", 1, "--data-dir", backend.settings.data_dir, "--out", exported)
    assert [each.unasked for each in read(exported)] == [{"relation: causes"}, set(), set()]


def test_details_that_the_release_stored_start_a_training(tmp_path, make_backend):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/pyramid.sqlite3")) as connection, connection:
        connection.executescript((Path(__file__).parents[1] / "store/format-1/database.sql").read_text())
        connection.execute("UPDATE jobs SET due_at = NULL")
        result = [messages.region(0, 3, "Place"), messages.region(4, 8, "Place"), clinic.link("0-3", "4-8")]
        connection.execute("UPDATE annotations SET result = ? WHERE id = 1", [json.dumps(result)])
    backend = make_backend()
    assert (messages.key(), JobKind.TRAIN) in backend.due()
    assert [len(each.relations) for each in documents(backend)][:2] == [1, 0]


def test_listed_kind_is_taught_as_absent_although_nobody_has_used_it_since_the_config_changed(backend):
    after = clinic.CONFIG.replace('<Label value="Drug"/>', '<Label value="Drug"/><Label value="Dose"/>')
    backend.send(clinic.annotated(1, NEW), clinic.annotated(2, NEW.with_details(()), after, at=1))
    assert [each.unasked for each in documents(backend)] == [set(), set()]


def test_label_map_renames_and_merges_kinds_and_a_changed_alias_is_still_read(backend):
    before = clinic.CONFIG.replace('"negated"', '"negated" alias="n"')
    written = json.loads(json.dumps(clinic.results(NEW)).replace('"negated"', '"n"'))
    backend.send(clinic.annotated(1, NEW, before, result=written), clinic.annotated(2, NEW.with_details(()), at=1))
    after = clinic.CONFIG.replace('"negated"', '"absent" alias="a"')
    backend.set_options(after, label_map={"negated": "absent", "causes": "treats"})
    renamed = clinic.read("{D Oslo} gave {E rose} and no {E flew}. | 1 treats 2, 2 polarity=present, 3 polarity=absent")
    assert [(clinic.facts(each), each.unasked) for each in documents(backend)] == [
        (clinic.facts(renamed), set()),
        (set(), set()),
    ]
