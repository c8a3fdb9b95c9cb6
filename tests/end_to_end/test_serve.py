"""`serve` with its real children."""

import os
import resource
import signal
import socket
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from demo import servers
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.web.server import bind, run
from pyramid_ner.cli import tether
from tests import corpus, messages
from tests.commands import WITHOUT_REVIEWS, post, refusal, settled
from tests.needs import eventually, program


@pytest.fixture
def serve(tmp_path, preset_file):
    @contextmanager
    def start(*flags, **variables):
        flags = ["--preset", str(preset_file), *flags]
        with servers.backend(tmp_path / "data", servers.free_port(), flags, WITHOUT_REVIEWS | variables) as server:
            (web,) = psutil.Process(server.wait_until_up().process.pid).children()
            yield server, web

    return start


def annotate(url, project=1):
    for number, document in enumerate(corpus.documents(), 1):
        post(url, "/webhook", messages.annotated(number, document, project=project))


def suggestions(url, project=1):
    (prediction,) = post(url, "/predict", messages.predict(["We flew to Rome last week."], project))["results"]
    return messages.version(prediction), messages.suggested(prediction)


def all_ended(processes):
    return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)


def test_workers_train_job_after_job_and_stop_cleanly_and_long_jobs_have_their_own(serve):
    program("redis-server")
    with serve(PYRAMID_JOBS="sync,train,rank,fill,ask,refine") as (server, web):
        for project in (1, 2):
            annotate(server.url, project)
        for project in (1, 2):
            assert settled(server.url, messages.key(project))["model_version"] == "v1"  # one job for the burst
        post(server.url, "/webhook", messages.event("START_TRAINING"))
        settled(server.url, messages.key(), after=1)
        assert [suggestions(server.url, project) for project in (1, 2)] == [
            ("v2", {("Rome", "Place")}),
            ("v1", {("Rome", "Place")}),
        ]
        children = web.children(recursive=True)
        (redis,) = (child for child in children if child.name() == "redis-server")
        assert Path(redis.cwd()).stat().st_mode & 0o77 == Path(redis.cwd(), "redis.sock").stat().st_mode & 0o77 == 0
        workers = [child for child in children if "worker" in child.cmdline()]
        assert {each.cmdline()[-1]: (os.getsid(each.pid), each.nice()) for each in workers} == {
            "sync,train,rank,fill": (os.getsid(web.pid), min(web.nice() + 10, 19)),
            "ask,refine": (os.getsid(web.pid), 19),
        }
        assert {each.laddr.ip for process in (web, *children) for each in process.net_connections()} == {"127.0.0.1"}
        web.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0
        assert all_ended(children)
    assert "Traceback" not in server.log.read_text()


@pytest.mark.long
def test_killed_children_are_restarted_and_a_killed_serve_leaves_none(serve):
    program("redis-server")
    with serve() as (server, web):
        eventually(lambda: "Ready for jobs" in server.log.read_text())
        for child in web.children(recursive=True):
            if child.name() == "redis-server" or "worker" in child.cmdline():
                child.kill()
        annotate(server.url)
        settled(server.url, messages.key())
        children = web.children(recursive=True)
        assert "redis-server" in {child.name() for child in children}
        web.kill()
        eventually(lambda: all_ended(children), 30)
    with serve() as (server, _):
        assert suggestions(server.url) == ("v1", {("Rome", "Place")})


@pytest.mark.long
def test_workers_that_hang_are_ended_together_and_before_serve(serve):
    with serve("--workers", "2") as (server, web):
        eventually(lambda: server.log.read_text().count("Ready for jobs") == 2)
        children = web.children(recursive=True)
        workers = [child for child in children if "worker" in child.cmdline()]
        for worker in workers:
            worker.suspend()
        server.process.stdin.close()
        eventually(lambda: any(all_ended([worker]) for worker in workers), 30)
        eventually(lambda: all_ended(workers), tether.GRACE_SECONDS / 2)
    assert server.process.returncode == 0 and all_ended(children)


@pytest.mark.long
def test_encoder_that_cannot_be_loaded_fails_the_job_and_not_the_server(serve, tmp_path):
    (tmp_path / "gone.toml").write_text(f'encoders = ["{tmp_path / "gone"}"]')
    with serve("--preset", str(tmp_path / "gone.toml")) as (server, _):
        annotate(server.url)
        with httpx.Client(base_url=server.url) as http:
            (status,) = eventually(lambda: [s for s in http.get("/api/projects").json() if s["state"] == "failed"])
        assert "gone does not exist" in status["messages"][0]
        assert suggestions(server.url) == ("v0", {("Rome", "Place")})  # from the phrase memory


def test_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1, port {port}" in refusal("serve", "--port", port, "--data-dir", tmp_path)


@pytest.mark.parametrize("given", [{"no_auth": True}, {"BASIC_AUTH_USER": "team", "BASIC_AUTH_PASS": "secret"}])
def test_other_address_is_allowed_with_credentials_or_the_flag(given):
    with bind(Settings(host="0.0.0.0", port=servers.free_port(), **given)) as listener:  # bound, never listening
        assert listener.getsockname()[0] == "0.0.0.0"


def test_server_answers_with_more_than_1024_descriptors_open(backend):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    stopping, port = threading.Event(), servers.free_port()
    with ExitStack() as held:
        for _ in range(1030):
            held.enter_context(socket.socket())
        listener = held.enter_context(bind(Settings(port=port)))
        listener.listen()
        threading.Thread(target=run, args=(backend.http.application, listener, stopping)).start()
        held.callback(stopping.set)
        assert httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).json() == {"status": "UP"}
