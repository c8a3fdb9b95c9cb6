"""Faults, one after another, while annotations arrive five times a second and every kind of job has work.

FAULTS is how many for each database, and FAULT_SEED decides their order. By default each kind comes once.
"""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psycopg
import pytest
import redis as redis_client

from benchmarks.stand_in_llm import stand_in
from pyramid_ner.backend.projects import downloads
from pyramid_ner.backend.projects.events import changing
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.store import JobRow, open_database, queries
from tests import messages
from tests.commands import invoke
from tests.faults.installation import Installation
from tests.faults.process import LEASE_SECONDS
from tests.faults.team import Team
from tests.needs import eventually
from tests.services import Postgres, Redis

SEED = int(os.environ.get("FAULT_SEED", 0))
PROJECTS = [1, 2]
WORKERS = [["--jobs", kinds] for kinds in ("sync,train,rank,fill", "sync,train,rank,fill", "review,ask,refine,deliver")]


@dataclass
class Faults:
    """Each `do_` method causes a fault, and ends its cause."""

    site: Installation
    team: Team
    redis: Redis
    postgres: Postgres | None
    rng: random.Random

    def do_kill_the_web_process(self):
        self.site.processes[0].kill()
        self.site.processes[0].join()

    def do_kill_a_worker_in_mid_training(self):
        self._kill_in("train")

    def do_kill_a_worker_in_mid_review(self):
        self.site.http.post(f"{self.site.urls[0]}/webhook", json=messages.event("START_TRAINING"))
        self._kill_in("review")

    def do_kill_a_worker_in_mid_refining(self):
        self._kill_in("refine")

    def do_kill_a_worker_in_mid_save(self):
        (self.site.notes / "die-in-save").touch()
        eventually(lambda: not all(worker.is_alive() for worker in self.site.workers))

    def do_pause_a_worker_past_its_lease(self):
        os.kill(pid := self._busy_with("train").pid, signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + 1)
        os.kill(pid, signal.SIGCONT)

    def do_kill_redis(self):
        self.redis.kill()
        self.check()
        self.redis.start()

    def do_flush_redis(self):
        redis_client.Redis.from_url(self.redis.url).flushall()

    def do_restart_postgres(self):
        if self.postgres:
            self.postgres.kill()
            time.sleep(self.rng.random())
            self.postgres.start()

    def do_fill_the_disk(self):
        with full_disk(self.site):
            began = len(self.site.runs("train"))
            with suppress(AssertionError):  # with SQLite on that disk, no job can even begin
                eventually(lambda: len(self.site.runs("train")) > began + 4, 4)

    def do_make_the_database_read_only(self):
        with read_only(self.site, self.postgres):
            eventually(lambda: "is read-only" in str(self.site.statuses()), 30)
            assert ("Rome", "Place") in messages.suggested(self.site.predict(PROJECTS[0]))

    def do_move_the_data_folder(self):
        """With the encoder in it."""
        self.site.stop()
        old = self.site.settings.data_dir
        new = old.rename(old.with_name(f"data-{self.rng.getrandbits(32)}"))
        self.site.settings.data_dir, self.site.settings.preset = new, str(new / "presets/quick.toml")
        self.site.database = open_database(self.site.settings)

    def do_corrupt_a_model_folder(self):
        """The memory may serve alone until the next training, as deletions take earlier versions with them."""
        key = messages.key(project := self.rng.choice(PROJECTS))
        folder = self.site.settings.models_dir(key) / self.site.statuses()[key]["model_version"]
        self._corrupt(folder / self.rng.choice(["weights.safetensors", "model.json"]))
        self.do_kill_the_web_process()  # or it would never read the folder again
        self.site.restart_the_dead()
        assert ("Rome", "Place") in messages.suggested(self.site.predict(project))
        self.wait_for_versions(time.time(), [project])

    def do_corrupt_a_cache_entry(self):
        self._corrupt(self.rng.choice(sorted(self.site.settings.cache.folder.glob("??/*"))))

    def do_make_label_studio_slow(self):
        self._upset_label_studio("slow")

    def do_make_label_studio_refuse(self):
        for status in (401, 429, 500):
            self._upset_label_studio(status)

    def do_deliver_twice_and_out_of_order(self):
        self.team.unreliable = True
        time.sleep(1.5)
        self.team.unreliable = False

    def check(self):
        """Suggestions come from a whole version, a training that begins from now on gets done, and nothing is lost."""
        self.site.restart_the_dead()
        for project in PROJECTS:
            prediction = self.site.predict(project)
            assert messages.version(prediction) != "v0" and ("Rome", "Place") in messages.suggested(prediction)
        self.wait_for_versions(time.time())
        self.team.assert_nothing_is_lost(self.site.database)

    def set_options(self, project, **options):
        body = messages.setup(project) | {"extra_params": json.dumps(options)}
        self.site.http.post(f"{self.site.urls[0]}/setup", json=body).raise_for_status()

    def check_the_end(self):
        """Once the team has stopped, each kind of job gets all its work done."""
        self.set_options(PROJECTS[0], hide_labels=["Place"])
        with changing(self.site.database, messages.key()) as (session, project):
            downloads.order(session, project, downloads.Order(kind="dataset"))

        def is_done():
            with self.site.database.read() as session:
                rows = queries.job_rows(session, JobRow.project == messages.key())
                soon = time.time() + 1
                return not any(row.lease or row.failures or (row.due_at or soon) < soon for row in rows)

        eventually(lambda: is_done() and self.site.statuses()[messages.key()]["state"] == "idle")
        status, log = self.site.statuses()[messages.key()], (self.site.notes / "log").read_text()
        assert [kind for kind in JobKind if f"Project {messages.key()}: the {kind} job ended" not in log] == []
        assert status["review"]["reviewed_at"] and status["sources"][0]["calls"] and "it is a refining" in log
        labels = {label for row in self.team.predictions.values() for _, label in messages.suggested(row)}
        assert labels and "Place" not in labels
        self.team.assert_nothing_is_lost(self.site.database)

    def wait_for_versions(self, since, projects=PROJECTS):
        def all_trained():
            time.sleep(0.3)  # asking more often would slow the trainings down
            statuses = self.site.statuses() or {}
            newest = [statuses.get(messages.key(project), {}).get("versions", [])[:1] for project in projects]
            return all(each and each[0]["created_at"] - each[0]["seconds"] > since for each in newest)

        eventually(all_trained)

    def _busy_with(self, kind):
        def busy():
            last = {pid: what for _, pid, _, what in self.site.runs(kind)}
            return next((worker for worker in self.site.workers if last.get(worker.pid) == "began"), None)

        return eventually(busy)

    def _kill_in(self, kind):
        (worker := self._busy_with(kind)).kill()
        worker.join()

    def _corrupt(self, path):
        with suppress(FileNotFoundError), path.open("r+b") as file:
            file.seek(self.rng.randrange(max(1, path.stat().st_size - 8)))
            file.write(b"\xff" * 8)

    def _upset_label_studio(self, fault):
        """A new threshold has our predictions rewritten meanwhile."""
        self.team.api_fault = fault
        self.set_options(PROJECTS[0], threshold=self.rng.uniform(0.4, 0.5))
        self.wait_for_versions(time.time(), PROJECTS[:1])
        self.team.api_fault = None


@contextmanager
def full_disk(site):
    """A small file system is really filled. Where none can be mounted, the processes may write no file instead."""
    filler = site.settings.data_dir / "filler"
    if site.settings.data_dir.parent.is_mount():
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(65536)):
                pass
        yield
        filler.unlink()
        return
    for limit in (4096, resource.RLIM_INFINITY):
        for each in site.processes:
            resource.prlimit(each.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        if limit == 4096:
            yield


@contextmanager
def read_only(site, postgres):
    """PostgreSQL becomes as a replica is. SQLite's file gets a format that may be read but not written."""

    def switch(on):
        if postgres:
            with psycopg.connect(postgres.url(), autocommit=True) as connection:
                connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {'on' if on else 'off'}")
                connection.execute("SELECT pg_reload_conf()")
            return
        site.stop()
        if on:
            assert site.database.scrub()
        with (site.settings.data_dir / "pyramid.sqlite3").open("r+b") as file:
            file.seek(18)
            file.write(bytes([3 if on else 2]))
        site.restart_the_dead()

    switch(True)
    yield
    switch(False)


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "data").mkdir()
    mounted = not subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder], capture_output=True
    ).returncode
    yield folder
    if mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("database", ["postgres", *["sqlite"] * ("FAULTS" in os.environ)])
def test_nothing_is_lost_and_work_goes_on(database, request, redis, small_disk, preset_file, tmp_path):
    postgres = request.getfixturevalue("postgres") if database == "postgres" else None
    rng, team = random.Random(SEED), Team(SEED, PROJECTS)
    kinds = [name for name in dir(Faults) if name.startswith("do_") and (postgres or "postgres" not in name)]
    count = int(os.environ.get("FAULTS", len(kinds)))
    plan = [kind for _ in range(count) for kind in rng.sample(kinds, len(kinds))][:count]
    presets = shutil.copytree(preset_file.parent, small_disk / "data/presets")
    (presets / "quick.toml").write_text(f'base = "{preset_file.name}"\nsteps = 15')
    settings = {"data_dir": presets.parent, "preset": str(presets / "quick.toml"), "redis_url": redis.url}
    settings |= {"database_url": postgres and postgres.url(), "LABEL_STUDIO_API_KEY": "token"}
    with (
        team.api() as api,
        stand_in(lambda _: 500 if team.api_fault else [("Rome", "Place")]) as llm,
        Installation(tmp_path, webs=1, workers=WORKERS, LABEL_STUDIO_URL=api, **settings) as site,
    ):
        faults = Faults(site, team, redis, postgres, rng)
        faults.set_options(PROJECTS[0])
        faults.set_options(PROJECTS[1], self_training=False, review_annotations=False)
        variables = site.settings.as_environment() | {"OPENAI_BASE_URL": llm.url}
        invoke("start-from", "--project", PROJECTS[0], "--llm", "stand-in", env=variables)
        with team.working(site.urls, pause=0.2):
            for _ in range(2):
                faults.wait_for_versions(time.time())
            for number, kind in enumerate(plan, 1):
                print(f"Fault {number}: {kind.removeprefix('do_')}; the log is in {tmp_path}", flush=True)
                getattr(faults, kind)()
                faults.check()
        faults.check_the_end()
    print(f"{len(team.seconds)} webhooks were acknowledged and {team.refused} were not")
    assert len(team.acknowledged) > 50 and any(team.deletions.values())
