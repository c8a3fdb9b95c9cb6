"""Two web processes and three workers on five projects. LOAD_SECONDS makes the load last so long."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import psycopg
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, Table, create_engine

from tests import corpus, messages
from tests.faults.installation import Installation
from tests.faults.team import Team
from tests.needs import ROOT, eventually

PROJECTS = [1, 2, 3, 4, 5]
WORKERS = [["--jobs", "train"], ["--jobs", "train,rank"], ["--jobs", "sync,fill"]]


@pytest.mark.long
def test_projects_train_in_parallel_and_every_process_agrees(postgres, redis, quick_preset, tmp_path):
    team, seconds = Team(0, PROJECTS), float(os.environ.get("LOAD_SECONDS", 0))
    settings = {"data_dir": tmp_path / "data", "preset": quick_preset, "redis_url": redis.url}
    with Installation(tmp_path, 2, WORKERS, database_url=postgres.url(), **settings) as site:  # all migrate at once
        assert all(each.is_alive() for each in site.processes)
        with team.working(site.urls, annotators=20, pause=1):
            time.sleep(seconds)
            eventually(
                lambda: sum(len(each["versions"]) > 1 for each in site.statuses().values()) == len(PROJECTS), 300
            )
        eventually(lambda: {each["state"] for each in site.statuses().values()} == {"idle"})
        team.assert_nothing_is_lost(site.database)
        for project in PROJECTS:
            names = {site.predict(project, url)["model_version"] for url in site.urls}
            versions = {name.partition("-")[0] for name in names}
            assert versions == {site.statuses(url)[messages.key(project)]["model_version"] for url in site.urls}
            assert len(names) == 1

        running, most = set(), 0
        for _, pid, project, what in site.runs("train"):
            assert (project in running) == (what == "ended") and pid != site.workers[2].pid
            running ^= {project}
            most = max(most, len(running))
        assert most == 2
    print(f"{len(team.seconds)} webhooks, slowest {max(team.seconds):.2f} s; {len(site.runs('train')) // 2} trainings")
    assert team.refused == 0
    if seconds:  # the short form shares its cores with other tests, so its times say nothing
        assert max(team.seconds) < 1  # for which Label Studio waits
    assert "Traceback" not in (tmp_path / "log").read_text()


def assert_restored(backend, before):
    """Without the model folders, which are trained again."""
    assert backend.stored() == before
    backend.predict(["Rome"])
    backend.work()
    (prediction,) = backend.predict(["We flew to Rome last week."])
    assert (prediction["model_version"], messages.suggested(prediction)) == ("v2", {("Rome", "Place")})


def test_postgres_is_restored_from_a_dump(postgres, make_backend, tmp_path):
    backend, dump = make_backend(database_url=postgres.url()), tmp_path / "copy.dump"
    backend.annotate([*corpus.documents()[:12], corpus.unmark("\0 \ud800 {P Rome}")])
    backend.train()
    subprocess.run([postgres.tool("pg_dump"), "--format", "custom", "--file", dump, postgres.url()], check=True)
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute("CREATE DATABASE restored")
    subprocess.run([postgres.tool("pg_restore"), "--dbname", postgres.url("restored"), dump], check=True)
    assert_restored(make_backend(database_url=postgres.url("restored"), data_dir=tmp_path / "new"), backend.stored())


def test_sqlite_is_restored_from_a_backup(trained, make_backend, tmp_path):
    (tmp_path / "new").mkdir()
    paths = (folder / "pyramid.sqlite3" for folder in (trained.settings.data_dir, tmp_path / "new"))
    with closing(sqlite3.connect(next(paths))) as source, closing(sqlite3.connect(next(paths))) as copy:
        source.backup(copy)
    assert_restored(make_backend(data_dir=tmp_path / "new"), trained.stored())


def test_format_1_is_migrated_on_postgres(postgres, make_backend, tmp_path):
    """The release's rows are copied from its SQLite file into its own tables."""
    shutil.copytree(ROOT / "tests/release/format-1/data", tmp_path / "data")
    source = create_engine(f"sqlite:///{tmp_path}/data/pyramid.sqlite3")
    target, config = create_engine(postgres.url().replace(":", "+psycopg:", 1)), Config()
    config.set_main_option("script_location", str(ROOT / "backend/store/migrations"))
    with source.connect() as old, target.begin() as new:
        config.attributes["connection"] = new
        command.upgrade(config, "1")
        (tables := MetaData()).reflect(old)
        for table in tables.sorted_tables:
            if table.name != "alembic_version" and (rows := old.execute(table.select()).mappings().all()):
                new.execute(Table(table.name, MetaData(), autoload_with=new).insert(), rows)
        new.exec_driver_sql("UPDATE annotations SET edits = NULL WHERE edits::text = 'null'")  # as the release has it
    on_postgres, on_sqlite = make_backend(database_url=postgres.url()), make_backend()
    assert on_postgres.documents() == on_sqlite.documents() and len(on_sqlite.documents()) == 129
    assert on_postgres.stored()[0].submissions[0].offered["text"]["Place"] == "Place"
    assert on_postgres.status()["agreement"] == on_sqlite.status()["agreement"]
