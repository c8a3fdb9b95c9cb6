"""The tutorial's commands, as they are written. `test_lead.py` has the steps that it takes in the browser."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from demo import servers
from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.model import Tagger
from tests.needs import ROOT, eventually, program

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
# The environments of the test run are borrowed, so they count as installed.
PRELUDE = 'set -e; make() { exec make --old-file={.venv,.venv-label-studio}/.installed "$@"; }\n'


@contextmanager
def terminal(block, until):
    """For a command that keeps running. Gives what it has printed up to those words, and ends it with Ctrl-C."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["bash", "-c", PRELUDE + block], start_new_session=True, **pipes) as process:
        try:
            printed = ""
            while until not in printed:
                printed += (line := process.stdout.readline())
                assert line, printed
            yield printed
        finally:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate(timeout=60)


def typed(*blocks):
    done = subprocess.run(["bash", "-c", PRELUDE + "".join(blocks)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.long
@pytest.mark.label_studio
def test_tutorials_commands_lead_from_texts_to_a_data_set_a_model_and_a_report(
    unused_site, preset_file, tmp_path, monkeypatch
):
    program("make")
    for name in ("Makefile", "demo", ".venv", ".venv-label-studio"):
        (tmp_path / name).symlink_to(ROOT / name)
    shutil.copytree(unused_site, (folder := tmp_path / "tutorial") / "label-studio")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYRAMID_PORT", str(port := servers.free_port()))
    monkeypatch.setenv("PYRAMID_PRESET", str(preset_file))
    monkeypatch.setenv("PYRAMID_JOBS", "sync,train,rank,fill,review")
    start, serve, connect, deliver, use = BLOCKS
    entering = connect[: connect.index("pyramid-ner")]

    def reviewed():
        (status,) = httpx.get(f"http://127.0.0.1:{port}/api/projects", timeout=60).json()
        return status["quality"] and status

    with terminal(start, "Ctrl-C") as printed:
        token = json.loads((folder / "login.json").read_text())["token"]
        with LabelStudio(re.search(r"Open +(\S+)", printed)[1], token) as studio:
            config = (folder / "config.xml").read_text()
            studio.request("POST", "/api/projects/", json={"title": "City news", "label_config": config})
            studio.request("POST", "/api/projects/1/import", json=json.loads((folder / "tasks.json").read_text()))
        with terminal(serve, "Listening"):
            typed(connect)
            assert eventually(reviewed, 300, pause=1)["review"]["open_disputes"] > 0
            found = json.loads(typed(entering, deliver, use).splitlines()[-1])

    rows = [*map(json.loads, (folder / "all.jsonl").read_text().splitlines())]
    assert [row["labelled_by"] for row in rows] == ["people"] * 30 + ["model"] * 120
    assert "30 of the 150 tasks" in (folder / "report.html").read_text()
    (spans,) = Tagger.load(folder / "model").predict([found["text"]])
    assert [(each["start"], each["label"]) for each in found["spans"]] == [(each.start, each.label) for each in spans]
