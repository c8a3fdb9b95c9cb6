"""Running `pyramid-ner` and talking to a running backend, as a user does."""

import os
import subprocess
import sys

import httpx
from typer.testing import CliRunner

from pyramid_ner.cli.main import app
from tests.needs import eventually

WITHOUT_REVIEWS = {"PYRAMID_JOBS": "sync,train,rank,fill"}  # which spares each `serve` a second worker


def run(*arguments, env=None, cwd=None, program=(sys.executable, "-m", "pyramid_ner.cli")):
    command = [*program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd, timeout=300)


def output(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, **options):
    """The one line with which a command fails."""
    done = run(*arguments, **options)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    return line


def invoke(*arguments, env=None):
    """Run a command in this process, which spares it loading torch. A refusal is raised as `PyramidError`."""
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)


def post(url, path, body):
    return httpx.post(url + path, json=body, timeout=60).raise_for_status().json()


def settled(url, key, after=0, auth=None):
    """A project's status once it is idle with a version above `after`."""

    def status():
        for each in httpx.get(f"{url}/api/projects", auth=auth, timeout=60).raise_for_status().json():
            if each["project"] == key:
                assert each["state"] != "failed", each
                return each if each["state"] == "idle" and int(each["model_version"][1:]) > after else None

    return eventually(status, 300)
