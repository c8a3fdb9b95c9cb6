"""Running `pyramid-ner` and talking to a running backend, as a user does."""

import os
import subprocess
import sys

import httpx
import pytest
from typer.testing import CliRunner

from pyramid_ner.cli.main import app
from pyramid_ner.model import PyramidError
from tests.needs import eventually

WITHOUT_REVIEWS = {"PYRAMID_JOBS": "sync,train,rank,fill"}  # which spares each `serve` a second worker
_HTTP = httpx.Client(timeout=60, headers={"Connection": "close"})  # just one, as each new one loads all certificates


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


def refused(*arguments, env=None):
    """As `refusal`, but in this process."""
    with pytest.raises(PyramidError) as raised:
        invoke(*arguments, env=env)
    (line,) = str(raised.value).splitlines()
    return line


def post(url, path, body):
    return _HTTP.post(url + path, json=body).raise_for_status().json()


def settled(url, key, after=0, auth=None):
    """A project's status once it is idle with a version above `after`."""

    def status():
        for each in _HTTP.get(f"{url}/api/projects", auth=auth).raise_for_status().json():
            if each["project"] == key:
                assert each["state"] != "failed", each
                return each if each["state"] == "idle" and int(each["model_version"][1:]) > after else None

    return eventually(status, 300, pause=0.3)  # asking more often would slow the training down
