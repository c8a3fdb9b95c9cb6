"""`backend/sdk.py` under label-studio-ml 1.0.9, in that package's own environment."""

import json
import os
import shutil
import signal
import subprocess
from functools import partial

import httpx
import pytest

from demo import servers
from demo.project import CONFIG
from pyramid_ner.backend.doctor.calls import allow_erased
from pyramid_ner.cli import tether
from tests import corpus, messages
from tests.commands import invoke, output, post
from tests.needs import ROOT, eventually, program

BIN = ROOT / ".venv-label-studio-ml/bin"
CREDENTIALS = {"BASIC_AUTH_USER": "team", "BASIC_AUTH_PASS": "s3cret"}
_AS_RELEASE_2 = """
import json, sys
from sdk import PyramidNER
config, event = json.load(sys.stdin)
model = PyramidNER(project_id="1", label_config=config)
model.project_id = "1"
model.fit(event.pop("action"), event)
print(json.dumps(model.predict([{"data": {"text": "Paris"}}], context={}, login=None)))
"""


@pytest.fixture
def behind(make_backend):
    backend = make_backend(**CREDENTIALS)
    backend.http.environ_base["HTTP_AUTHORIZATION"] = "Basic dGVhbTpzM2NyZXQ="
    with backend.listening() as url:
        yield backend, CREDENTIALS | {"PYRAMID_URL": url, "PATH": f"{BIN}:{os.environ['PATH']}"}


def test_front_made_by_init_and_start_predicts_and_retrains_for_two_projects(behind, tmp_path):
    backend, env = behind
    command, port, log = program(str(BIN / "label-studio-ml")), servers.free_port(), tmp_path / "front.log"
    output("init", "front", "--script", f"{ROOT}/backend/sdk.py:PyramidNER", program=[command], cwd=tmp_path)
    start = tether.tethered([command, "start", "front", "--port", str(port), "--host", "127.0.0.1"], 4)
    options = {"cwd": tmp_path, "env": os.environ | env, "stdin": subprocess.PIPE, "start_new_session": True}
    with log.open("wb") as file, subprocess.Popen(start, stdout=file, stderr=file, **options) as process:
        try:
            url = servers.Server(f"http://127.0.0.1:{port}", process, log).wait_until_up().url
            assert post(url, "/setup", messages.setup()) == {"model_version": "v0"}
            for number, document in enumerate(corpus.documents()[:4], 1):
                post(url, "/webhook", messages.annotated(number, document))
            eventually(lambda: backend.status()["annotations"] == 4, 30)
            post(url, "/webhook", messages.event("START_TRAINING"))
            eventually(lambda: (messages.key(), "train") in backend.due(), 30)
            backend.work()
            assert post(url, "/setup", messages.setup()) == {"model_version": "v1"}
            post(url, "/setup", messages.setup(2, CONFIG.replace("Place", "Town")))
            (prediction,) = post(url, "/predict", messages.predict(["We flew to Paris last week."]))["results"]
            assert (prediction["model_version"], messages.suggested(prediction)) == ("v1", {("Paris", "Place")})
            assert "needs a Labels tag" in httpx.post(f"{url}/setup", json=messages.setup(3, "<View/>")).reason_phrase

            found = invoke("doctor", "--backend-url", url, env=CREDENTIALS).stdout
            assert "never uses the token" in found and "does not answer" not in found
            invoke("forget", "--project", 2, "--all", "--data-dir", backend.settings.data_dir)
            assert "was erased" in httpx.post(f"{url}/setup", json=messages.setup(2)).reason_phrase
            allow_erased(backend.settings, url, messages.key(2))
            post(url, "/setup", messages.setup(2))
            diagnose = partial(httpx.post, f"{url}/api/diagnosis")
            assert diagnose().status_code == 401
            assert diagnose(auth=backend.settings.credentials, headers={"Origin": "null"}).status_code == 403
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # `start` runs the server through a shell


def test_signatures_of_release_2_are_accepted(behind, tmp_path):
    shutil.copy(ROOT / "backend/sdk.py", tmp_path)
    given = json.dumps([CONFIG, messages.annotated(1, corpus.documents()[1])])
    command = [program(str(BIN / "python")), "-c", _AS_RELEASE_2]
    done = subprocess.run(
        command, input=given, cwd=tmp_path, env=os.environ | behind[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert messages.suggested(json.loads(done.stdout)[0]) == {("Paris", "Place")}
