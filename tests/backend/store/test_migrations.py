"""What each released format stored must open whole. The folders in `format-*` are never made again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, Table, create_engine, null

from pyramid_ner.backend.projects import decisions
from pyramid_ner.backend.projects.curation import evidence_of
from pyramid_ner.backend.projects.schema import LabelSchema
from pyramid_ner.backend.store import queries
from pyramid_ner.backend.store.tables import AnswerRow, OfferRow, ProjectRow, SourceRow
from pyramid_ner.model import PyramidError, Tagger
from tests import corpus, messages
from tests.needs import ROOT
from tests.services import Postgres

DOCUMENTS = corpus.documents()[:8]


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def folder(request, tmp_path):
    shutil.copytree(request.param / "models", tmp_path / "data/models")
    with closing(sqlite3.connect(tmp_path / "data/pyramid.sqlite3")) as connection:
        connection.executescript((request.param / "database.sql").read_text())
    return tmp_path / "data"


def test_model_folder_opens_and_finds_what_it_learned(folder):
    tagger = Tagger.load(folder / "models" / messages.key() / "v1")
    assert tagger.predict(each.text for each in DOCUMENTS[:7]) == [list(each.spans) for each in DOCUMENTS[:7]]


@pytest.mark.usefixtures("briefly")
def test_database_opens_whole_and_work_goes_on(folder, make_backend):
    backend = make_backend()
    status = backend.status()
    assert [(each.text, set(each.spans)) for each in backend.documents()] == [(e.text, set(e.spans)) for e in DOCUMENTS]
    assert (status["model_version"], status["versions"][0]["documents"], status["work_saved"]["spans"]) == ("v1", 7, 2)
    assert ("Cape Town", "Place") in messages.suggested(backend.predict(["We flew to Cape Town last week."])[0])
    backend.annotate(DOCUMENTS[:1], first=10)  # that task was deleted
    backend.train()
    assert (backend.status()["model_version"], backend.status()["annotations"]) == ("v2", 8)


def test_database_of_a_newer_format_is_refused_and_left_untouched(folder, make_backend):
    def dump():
        with closing(sqlite3.connect(folder / "pyramid.sqlite3")) as connection:
            return list(connection.iterdump())

    with closing(sqlite3.connect(folder / "pyramid.sqlite3")) as connection:
        connection.executescript("UPDATE alembic_version SET version_num = '99'")
    before = dump()
    with pytest.raises(PyramidError, match="format 99: upgrade"):
        make_backend()
    assert dump() == before


def test_labels_on_offer_are_moved_out_of_the_annotations(folder, make_backend):
    backend = make_backend()
    with backend.database.read() as session:
        (offer,) = session.query(OfferRow)
    assert set(offer.labels["text"]) == {"Place", "Organisation", "Facility", "Event"}
    assert [each.offered for task in backend.stored() for each in task.submissions] == [offer.labels] * 8


def test_what_format_4_stored_in_other_forms_is_converted(tmp_path, make_backend):
    shutil.copytree(ROOT / "tests/release/format-4/data", tmp_path / "data")
    offer, screening = {"text": {"Place": "Place"}}, {"until": 1e10, "left_out": ["1/text"]}
    with closing(sqlite3.connect(tmp_path / "data/pyramid.sqlite3")) as connection, connection:
        connection.execute("UPDATE annotations SET offered = ? WHERE task_id = 1", [json.dumps(offer)])
        fields = json.dumps({"self_training": None}), json.dumps(screening)
        connection.execute("UPDATE projects SET options = ?, screening = ?, curation = '{}'", fields)
    backend = make_backend()
    with backend.database.read() as session:
        project = session.get_one(ProjectRow, messages.key())
    first, second = LabelSchema.of(project).read(backend.stored()[:2])
    assert (first.task, first.annotations[0][0].offered) == (1, offer)
    assert [text.merged(evidence_of(project)).weight for text in (first, second)] == [0, 1]


def test_project_that_was_erased_and_connected_anew_keeps_its_lineage(tmp_path, make_backend):
    shutil.copytree(ROOT / "tests/release/format-4/data", tmp_path / "data")
    lineage = {"learned": {"1/text": "a"}, "first_words": 9, "open_tasks": [7]}
    with closing(sqlite3.connect(tmp_path / "data/pyramid.sqlite3")) as connection, connection:
        connection.execute("UPDATE versions SET lineage = ?", [json.dumps(lineage)])
        connection.execute("INSERT OR REPLACE INTO erased_projects VALUES (?, 0, 1)", [messages.key()])
    with make_backend().database.read() as session:
        new = queries.kept_versions(session, messages.key())[0].lineage
    assert (new["others"], new["start_words"]) == (["7/"], 9)


def test_only_empty_answers_that_may_have_been_failures_are_dropped(tmp_path, make_backend):
    shutil.copytree(ROOT / "tests/release/format-4/data", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/pyramid.sqlite3")) as connection, connection:
        for kind in ("llm", "gliner", "classifier"):
            fields = messages.key(), kind, json.dumps({"name": kind, "kind": kind})
            columns = "project, name, spec, added_at, calls, retired"
            connection.execute(f"INSERT INTO sources ({columns}) VALUES (?, ?, ?, 0, 0, 0)", fields)
            for task, spans in enumerate(["[]", '[[0, 4, "Place", 1]]']):
                connection.execute("INSERT INTO answers VALUES (?, ?, ?, 'q', ?)", (messages.key(), task, kind, spans))
    with make_backend().database.read() as session:
        kept = {(each.source, len(each.spans)) for each in session.query(AnswerRow)}
    assert kept == {("llm", 1), ("gliner", 1), ("classifier", 1), ("classifier", 0)}


def test_glossary_without_a_list_of_its_labels_gets_one(folder, make_backend):
    with make_backend().database.read() as session:
        assert [each.spec["labels"] for each in session.query(SourceRow)] == [{"Place": "Place"}]


@pytest.mark.slow
def test_format_4_opens_on_postgresql_as_on_sqlite_and_takes_a_decision(tmp_path, make_backend):
    shutil.copytree(ROOT / "tests/release/format-4/data", tmp_path / "data")
    with Postgres() as server:
        old, new = map(
            create_engine, (f"sqlite:///{tmp_path}/data/pyramid.sqlite3", server.url().replace(":", "+psycopg:", 1))
        )
        with old.connect() as source, new.begin() as target:
            config = Config(attributes={"connection": target})
            config.set_main_option("script_location", str(ROOT / "backend/store/migrations"))
            command.upgrade(config, "4")
            (tables := MetaData()).reflect(source)
            for table in (each for each in tables.sorted_tables if each.name != "alembic_version"):
                copy = Table(table.name, MetaData(), autoload_with=target)
                for row in source.execute(table.select()).mappings():
                    values = {name: null() if value is None else value for name, value in row.items()}
                    target.execute(copy.insert().values(values))
        seen = []
        for backend in (make_backend(), make_backend(database_url=server.url())):
            first = backend.http.get("/api/projects/1/review").json["findings"][0]
            decisions.accept(backend.database, messages.key(), [first["id"]])
            decisions.decide_phrase(backend.database, messages.key(), "Oslo", None)
            status, review = backend.status(), backend.http.get("/api/projects/1/review").json
            assert first not in review["findings"] and status["versions"]
            seen.append((backend.documents(), status["versions"], status["sources"], review["open_findings"]))
        assert seen[0] == seen[1]
