"""Past a limit comes a quick, clear refusal, with little memory."""

import json
import resource
import time

import httpx
import psutil
import pytest

from demo import servers
from demo.project import CONFIG
from pyramid_ner.backend import limits
from tests import messages

pytestmark = pytest.mark.slow

HEADROOM = 700 * 2**20


@pytest.fixture(scope="module")
def post(tmp_path_factory, preset_file):
    flags, folder = ["--preset", str(preset_file), "--workers", "0"], tmp_path_factory.mktemp("limits") / "data"
    with servers.backend(folder, servers.free_port(), flags) as server:
        (web,) = psutil.Process(server.wait_until_up().process.pid).children()
        web.rlimit(resource.RLIMIT_DATA, (web.memory_info().data + HEADROOM,) * 2)

        def post(path, body):
            content = body if isinstance(body, bytes) else json.dumps(body)
            return httpx.post(
                server.url + path, content=content, headers={"Content-Type": "application/json"}, timeout=60
            )

        yield post


def setup(xml):
    return "/setup", messages.setup(config=xml)


CASES = {
    "more than 134,217,728 bytes": lambda: ("/webhook", b" " * (limits.BODY_BYTES + 1)),
    "commas and brackets": lambda: ("/webhook", b"[" + b"{}," * 20_000_000 + b"{}]"),
    "nested too deeply": lambda: ("/webhook", b"[" * 102 + b"]" * 102),
    "the limit is 100": lambda: ("/webhook", b"[" * 1_000_000),
    "at most 50000 items": lambda: ("/predict", messages.predict([""] * 50_001)),
    "more than 1,000,000 characters": lambda: setup(CONFIG + " " * 1_000_000),
    "nested more than 100": lambda: setup("<View>" * 50_000 + "</View>" * 50_000),
    "more than 2,000 labels": lambda: setup(CONFIG.replace("<Label ", '<Label value="a"/>' * 600 + "<Label ")),
    "must not declare a DTD": lambda: setup('<!DOCTYPE a [<!ENTITY b "bbbb">]><View>&b;</View>'),
    "at most 100000": lambda: ("/setup", messages.setup() | {"extra_params": " " * 100_001}),
}


@pytest.mark.parametrize("cause", CASES)
def test_request_past_a_limit_is_refused(post, cause):
    request, began = CASES[cause](), time.monotonic()
    response = post(*request)
    assert response.status_code in (400, 413) and cause in response.reason_phrase and time.monotonic() - began < 20


def test_text_past_the_limit_does_not_void_its_batch(post):
    first, second = post("/predict", messages.predict(["a " * 500_001, "short"])).json()["results"]
    assert "more than 1,000,000 characters" in first["warning"] and "warning" not in second


def test_label_studios_largest_batch_is_taken(post):
    tasks = [{"id": number, "data": {"text": "Some words, and more words. " * 700}} for number in range(5000)]
    assert post("/webhook", messages.event("TASKS_CREATED", tasks=tasks)).status_code == 200
