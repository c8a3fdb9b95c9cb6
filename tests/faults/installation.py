"""Web processes and workers that share a database, a Redis and a folder."""

import multiprocessing
import sys
from contextlib import suppress

import httpx

from demo.servers import free_port
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store.database import open_database
from tests import messages
from tests.faults import process
from tests.needs import ROOT, eventually

# Forked from a process that has only imported the code, so that a restart takes no time.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([process.__name__])


class Installation:
    def __init__(self, notes, webs, workers, **settings):
        self.notes, self.settings = notes, Settings(device="cpu", **settings)
        self.urls = [f"http://127.0.0.1:{free_port()}" for _ in range(webs)]
        self.commands = [["serve", "--workers", "0", "--port", url.rpartition(":")[2]] for url in self.urls]
        self.commands += [["worker", *flags] for flags in workers]
        self.processes = [None] * len(self.commands)
        self.http = httpx.Client(timeout=60, trust_env=False)

    def __enter__(self):
        assert str(ROOT) in sys.path
        self.restart_the_dead()
        self.database = open_database(self.settings)
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        for each in self.processes:
            each.kill()
            each.join()
        self.database.engine.dispose()

    @property
    def workers(self):
        return self.processes[len(self.urls) :]

    def restart_the_dead(self):
        """What `serve` or Docker would do."""
        for index, command in enumerate(self.commands):
            if not (self.processes[index] and self.processes[index].is_alive()):
                arguments = command, self.settings.as_environment(), str(self.notes)
                self.processes[index] = _CONTEXT.Process(target=process.run, args=arguments, daemon=True)
                self.processes[index].start()
        eventually(lambda: all(self.statuses(url) is not None for url in self.urls), 90)

    def statuses(self, url=None):
        with suppress(httpx.HTTPError):
            answer = self.http.get(f"{url or self.urls[0]}/api/projects").raise_for_status()
            return {each["project"]: each for each in answer.json()}

    def predict(self, project, url=None):
        body = messages.predict(["We flew to Rome last week."], project)
        body["tasks"][0]["id"] = None
        return self.http.post(f"{url or self.urls[0]}/predict", json=body).raise_for_status().json()["results"][0]

    def runs(self, kind):
        """Of one kind of job: (time, process id, project, "began" or "ended"), in order."""
        lines = (self.notes / "jobs").read_text().splitlines() if (self.notes / "jobs").exists() else []
        rows = map(str.split, lines)
        return sorted((float(at), int(pid), project, what) for at, pid, project, its, what in rows if its == kind)
