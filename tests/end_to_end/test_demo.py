import json
import os
import re
import shutil
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from demo import servers
from demo.__main__ import _connected_project
from demo.project import CONFIG, LABELLED, annotators, samples
from demo.running import login_in
from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.backend.labelstudio.disconnect import disconnect
from pyramid_ner.model import PyramidError
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import nested
from pyramid_ner.model.training import train
from tests import messages
from tests.commands import post, settled
from tests.end_to_end.renaming import rename_label, set_extra_params
from tests.needs import ROOT, eventually


def test_samples_are_distinct_and_mostly_nested():
    assert len({document.text for document in samples()}) == len(samples()) == 150
    assert sum(bool(nested(document.spans)) for document in samples()) > 120


def test_second_annotator_differs_from_the_first_on_half_of_their_texts():
    first, second = ({each.text: set(each.spans) for each in own} for own in annotators().values())
    assert 4 <= sum(spans != first[text] for text, spans in second.items()) < len(second)


@pytest.mark.long
def test_a_few_corrections_improve_the_demos_suggestions():
    rest = samples()[LABELLED + 6 :]
    taggers = (train(samples()[:count], load_preset("default")).tagger for count in (LABELLED, LABELLED + 6))
    before, after = (evaluate(rest, tagger.predict(document.text for document in rest)) for tagger in taggers)
    assert before.labels["Event"].correct == 0
    assert after.labels["Event"].f1 > 0.4
    assert after.overall.f1 > before.overall.f1


def test_login_and_servers_data_are_private_in_a_folder_that_was_made_beforehand(tmp_path):
    tmp_path.chmod(0o755)
    assert login_in(tmp_path) == login_in(tmp_path)
    with servers._started([sys.executable, "-c", ""], 0, {}, tmp_path / "server"):
        assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("login.json", "server")] == [0o600, 0o700]


def test_server_is_not_taken_for_another_that_got_its_port_first(backend, tmp_path):
    with backend.listening() as url:
        taken = httpx.URL(url).port
        with servers.backend(tmp_path / "second", taken) as late, pytest.raises(PyramidError, match="cannot listen"):
            late.wait_until_up()


@pytest.mark.label_studio
def test_project_keeps_its_extra_params_when_a_later_run_has_another_port(studio, make_backend, tmp_path):
    def run(url):
        return _connected_project(studio, url, "Run twice", samples()[:2], 0, CONFIG)

    first, second = make_backend(), make_backend(data_dir=tmp_path / "second")
    with first.listening() as old, second.listening() as new:
        set_extra_params(studio, project := run(old), threshold=0.7)
        assert run(new) == project
    (model,), (hook,) = (studio.request("GET", f"/api/{each}/?project={project}") for each in ("ml", "webhooks"))
    assert (model["url"], model["extra_params"], hook["url"]) == (new, '{"threshold": 0.7}', f"{new}/webhook")


@pytest.mark.label_studio
@pytest.mark.long
def test_demo_runs_the_whole_loop_without_redis_and_ctrl_c_stops_everything(unused_site, tmp_path):
    shutil.copytree(unused_site, tmp_path / "label-studio")
    command = [sys.executable, "-m", "demo", "--dir", tmp_path]
    no_programs = os.environ | {"PATH": str(tmp_path)}
    with subprocess.Popen(command, cwd=ROOT, env=no_programs, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                printed += next(demo.stdout)
            login = json.loads((tmp_path / "login.json").read_text())
            assert login["email"] in printed and login["password"] in printed and "model-labelled" in printed
            (url, project), (_, second), (_, third) = re.findall(r"(http://127.0.0.1:\d+)/projects/(\d+)", printed)
            with LabelStudio(url, login["token"]) as studio:
                (linked,) = studio.request("GET", f"/api/projects/{second}/next/")["predictions"]
                assert [each.get("labels") for each in linked["result"] if each["type"] == "relation"] == [["causes"]]
                assert [each["value"]["text"] for each in linked["result"] if each.get("from_name") == "polarity"] == [
                    "rash"
                ]
                (history,) = studio.request("GET", f"/api/projects/{third}/next/")["predictions"]
                assert ["Hypertension [C02]"] in [each["value"].get("text") for each in history["result"]]
                go_round_the_loop(studio, int(project), re.search(r"Lead's page +(\S+)", printed)[1])
            children = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    assert psutil.wait_procs(children, timeout=15)[1] == []
    assert "No redis-server or valkey-server" in (tmp_path / "backend.log").read_text()


def go_round_the_loop(studio, project, backend_url):
    def served():
        task = studio.request("GET", f"/api/projects/{project}/next/")
        (prediction,) = task["predictions"]
        return task["id"], prediction

    def stored(task):
        """What the task would be pre-filled with in the Data Manager."""
        rows = studio.request("GET", "/api/predictions/", params={"task": task})
        return {label for row in rows for _, label in messages.suggested(row)}

    first, prediction = served()
    assert {("University of Porto", "Organisation"), ("Porto", "Place")} <= messages.suggested(prediction)

    corrected = samples()[LABELLED + 1]  # the first with an event, which the model has never seen
    result = [messages.region(span.start, span.end, span.label) for span in corrected.spans]
    studio.request("POST", f"/api/tasks/{first + 1}/annotations/", json={"result": result, "lead_time": 9})
    status = settled(backend_url, studio.project(project).key, after=int(messages.version(prediction)[1:]))
    assert (
        status["annotations"] == sum(map(len, annotators().values())) + 1
        and messages.version(served()[1]) == status["model_version"]
    )
    text = "She won the Berlin Marathon."
    (tagged,) = post(backend_url, "/api/tag", {"project": project, "texts": [text]})["results"]
    assert ("Berlin Marathon", "Event") in {(text[s["start"] : s["end"]], s["label"]) for s in tagged["spans"]}

    rename_label(studio, project, "Place", "Town")
    set_extra_params(studio, project, label_map={"Place": "Town"})
    eventually(lambda: "Town" in (labels := stored(first)) and "Place" not in labels)
    assert ("Porto", "Town") in messages.suggested(served()[1])

    assert "Deleted the model" in list(disconnect(studio, project, backend_url))[-1]
    assert stored(first) == set() and studio.request("GET", f"/api/projects/{project}/next/")["predictions"] == []
