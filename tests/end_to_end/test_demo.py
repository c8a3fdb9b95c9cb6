import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from demo import servers
from demo.project import LABELLED, samples
from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import nested
from pyramid_ner.model.training import train
from tests import messages
from tests.needs import ROOT, program


def test_samples_are_distinct_and_mostly_nested():
    assert len({document.text for document in samples()}) == len(samples()) == 150
    assert sum(bool(nested(document.spans)) for document in samples()) > 120


def test_a_few_corrections_improve_the_demos_suggestions():
    rest = samples()[LABELLED + 6 :]
    taggers = (train(samples()[:count], load_preset("default")).tagger for count in (LABELLED, LABELLED + 6))
    before, after = (evaluate(rest, tagger.predict(document.text for document in rest)) for tagger in taggers)
    assert before.labels["Event"].correct == 0
    assert after.labels["Event"].f1 > 0.4
    assert after.overall.f1 > before.overall.f1


@pytest.mark.label_studio
def test_demo_serves_suggestions_without_redis_and_ctrl_c_stops_everything(tmp_path):
    program(str(servers.LABEL_STUDIO_BIN / "label-studio"))
    command = [sys.executable, "-m", "demo", "--dir", tmp_path]
    no_programs = os.environ | {"PATH": str(tmp_path)}
    with subprocess.Popen(command, cwd=ROOT, env=no_programs, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                printed += next(demo.stdout)
            login = json.loads((tmp_path / "login.json").read_text())
            assert login["email"] in printed and login["password"] in printed and "model-labelled" in printed
            (url, project), (_, second) = re.findall(r"(http://127.0.0.1:\d+)/projects/(\d+)", printed)
            with LabelStudio(url, login["token"]) as studio:
                (prediction,) = studio.request("GET", f"/api/projects/{project}/next/")["predictions"]
                (linked,) = studio.request("GET", f"/api/projects/{second}/next/")["predictions"]
            assert [each.get("labels") for each in linked["result"] if each["type"] == "relation"] == [["causes"]]
            assert [each["value"]["text"] for each in linked["result"] if each["type"] == "choices"] == ["rash"]
            assert {("University of Porto", "Organisation"), ("Porto", "Place")} <= messages.suggested(prediction)
            children = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    assert psutil.wait_procs(children, timeout=15)[1] == []
