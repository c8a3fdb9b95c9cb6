import os
import re
import signal
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from redis import Redis, RedisError
from rq import Callback, Queue
from rq.serializers import JSONSerializer

from pyramid_ner.backend import queues
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.queues import enqueue_due, open_redis, start_dispatcher
from pyramid_ner.backend.settings import Settings
from pyramid_ner.model import PyramidError
from pyramid_ner.workers import rq_worker
from pyramid_ner.workers.jobs import train
from pyramid_ner.workers.loop import work
from tests import corpus, services
from tests.commands import output
from tests.messages import event, key
from tests.needs import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def server():
    with services.Redis() as server:
        yield server


@pytest.fixture
def redis(server):
    return Redis.from_url(server.url)


@pytest.fixture
def backend(server, make_backend):
    return make_backend(redis_url=server.url)


@contextmanager
def running(target, *arguments):
    stopping = threading.Event()
    thread = threading.Thread(target=target, args=(*arguments, stopping))
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def working(backend):
    return running(work, backend.settings, backend.database)


def taking(redis, run, kinds=(JobKind.TRAIN,)):
    return running(rq_worker.Worker(redis, kinds, run).work_until)


def queue(redis, kind="train"):
    return Queue(f"pyramid-ner-{kind}", redis, serializer=JSONSerializer)


def rq_info(server):
    """The number of jobs waiting in the training queue, and each worker's state."""
    shown = output("info", "--raw", "--url", server.url, program=[Path(sys.executable).with_name("rq")])
    return re.findall(r"queue pyramid-ner-train (\d+)", shown), re.findall(r"\) (\w+) pyramid-ner", shown)


def test_rq_info_shows_the_waiting_job_and_then_the_worker_busy_and_idle(server, backend, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr(train, "run", lambda job: may_end.wait(60) and None)
    with running(start_and_wait, backend):
        backend.send(event("START_TRAINING"))
        eventually(lambda: rq_info(server) == (["1"], []), 30)
    with working(backend):
        eventually(lambda: rq_info(server) == (["0"], ["busy"]), 30)
        may_end.set()
        eventually(lambda: rq_info(server) == (["0"], ["idle"]), 30)
    assert rq_info(server) == (["0"], [])


def start_and_wait(backend, stopping):
    start_dispatcher(backend.settings, backend.database, stopping)
    stopping.wait()


def test_due_job_is_enqueued_once_as_json_with_no_time_limit_and_again_if_redis_loses_it(backend, redis):
    backend.send(event("START_TRAINING"), event("START_TRAINING", project=11))
    for lose in (False, False, True):
        if lose:
            redis.flushall()
        enqueue_due(backend.database, redis)
        assert [(list(job.args), job.timeout) for job in queue(redis).jobs] == [
            ([key(1), "train"], -1),
            ([key(11), "train"], -1),
        ]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "frozen"])
def test_jobs_get_done_without_redis_and_the_worker_comes_back_with_it(server, backend, monkeypatch, fault):
    done = []
    monkeypatch.setattr(train, "run", lambda job: done.append(job.lease.project))
    with working(backend):
        eventually(lambda: rq_info(server)[1] == ["idle"], 30)
        server.process.send_signal(fault)
        backend.send(event("START_TRAINING"))
        assert eventually(lambda: done, 30) == [key()]
        server.kill()
        server.start()
        eventually(lambda: rq_info(server)[1] == ["idle"], 30)


@pytest.mark.usefixtures("briefly")
def test_two_workers_train_a_burst_once_and_register_again_after_a_flush(server, backend, redis, caplog):
    with working(backend), working(backend):
        backend.annotate(corpus.documents()[:10])
        eventually(lambda: (backend.status()["model_version"], backend.status()["state"]) == ("v1", "idle"))
        redis.flushall()
        eventually(lambda: redis.scard("rq:workers") == 2, 30)
    assert len(backend.status()["versions"]) == 1
    assert [each.message for each in caplog.records if each.name.startswith("rq")] == []


def test_worker_sends_heartbeats_during_a_job_and_keeps_its_short_time_out(server, redis, monkeypatch):
    monkeypatch.setattr(rq_worker, "HEARTBEAT_SECONDS", 1)
    beats, client = set(), open_redis(Settings(redis_url=server.url), 3)

    def watch():
        (worker,) = redis.smembers("rq:workers")
        eventually(lambda: beats.add(redis.hget(worker, "last_heartbeat")) or len(beats) == 3, 10)

    job = queue(redis).enqueue("train")
    with taking(client, watch):
        eventually(lambda: job.get_status() in ("finished", "failed"))
    assert (job.get_status(), client.connection_pool.connection_kwargs["socket_timeout"]) == ("finished", 3)


@pytest.mark.parametrize("refusal", [("ACL", "SETUSER", "default", "-lrange"), ("CONFIG", "SET", "maxmemory", "1")])
def test_redis_that_answers_but_refuses_work_is_reported_once_and_work_goes_on(
    backend, redis, monkeypatch, caplog, refusal
):
    done = []
    monkeypatch.setattr(train, "run", lambda job: done.append(job.lease.project))
    redis.execute_command(*refusal)
    backend.send(event("START_TRAINING"))
    with working(backend):
        eventually(lambda: done, 30)
    assert caplog.text.count("Working without Redis") == 1


def test_job_that_rq_cannot_read_does_not_end_the_worker(backend, redis, monkeypatch):
    done = []
    monkeypatch.setattr(train, "run", lambda job: done.append(job.lease.project))
    redis.hset(queue(redis).enqueue("train").key, "created_at", "yesterday")
    backend.send(event("START_TRAINING"))
    with working(backend):
        assert eventually(lambda: done, 30) == [key()]


def test_no_kind_of_job_starves_another(redis):
    calls = []
    for kind in ("train", "train", "train", "rank"):
        queue(redis, kind).enqueue(kind, kind)
    with taking(redis, calls.append, [JobKind.TRAIN, JobKind.RANK]):
        eventually(lambda: len(calls) == 4)
    assert calls == ["train", "rank", "train", "train"]


def test_job_cannot_name_another_function(redis, tmp_path):
    calls = []
    job = queue(redis).enqueue("os.mkdir", str(tmp_path / "made"), on_success=Callback("no.such.module"))
    with taking(redis, calls.append):
        eventually(lambda: job.get_status() == "finished", 30)
    assert (calls, list(tmp_path.iterdir())) == ([str(tmp_path / "made")], [])


def test_pickled_job_is_not_unpickled_and_blocks_no_other(redis, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    calls = []
    Queue("pyramid-ner-train", redis).enqueue("train", Trap(), meta={"trap": Trap()})
    queue(redis).enqueue("train", "1.2")
    with taking(redis, calls.append):
        eventually(lambda: calls, 30)
    assert (calls, list(tmp_path.iterdir())) == (["1.2"], [])


@pytest.mark.parametrize("url", ["127.0.0.1:6379", "redis://127.0.0.1/?misspelt=1"])
def test_bad_url_is_refused(url):
    with pytest.raises(PyramidError, match="PYRAMID_REDIS_URL must look like"):
        open_redis(Settings(redis_url=url), 1)


def test_redis_that_is_too_old_is_named_and_done_without(backend, redis, monkeypatch, caplog):
    monkeypatch.setattr(queues, "_OLDEST_REDIS", (99, 0))
    monkeypatch.setattr(train, "run", lambda job: None)
    with pytest.raises(RedisError, match=r"too old, as 99\.0 is needed"):
        open_redis(backend.settings, 1).ping()
    backend.send(event("START_TRAINING"))
    assert backend.due()
    with working(backend):
        eventually(lambda: not backend.due())
    assert "too old" in caplog.text and redis.keys() == []
