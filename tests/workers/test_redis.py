import os
import threading
from contextlib import contextmanager

import pytest
from redis import Redis
from rq import Callback, Queue
from rq.serializers import JSONSerializer

from pyramid_ner.backend.wakeup import Waker
from pyramid_ner.model import PyramidError
from pyramid_ner.workers.loop import work
from pyramid_ner.workers.queues import JobQueue
from tests import corpus, services
from tests.messages import event
from tests.needs import eventually


@pytest.fixture
def server():
    with services.Redis() as server:
        yield server


@contextmanager
def working(backend):
    stopping = threading.Event()
    thread = threading.Thread(target=work, args=(backend.settings, backend.database, stopping))
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def test_jobs_go_through_rq_and_still_get_done_when_redis_dies(server, make_backend):
    backend = make_backend(redis_url=server.url)
    with working(backend), working(backend):
        backend.annotate(corpus.documents()[:10])
        eventually(lambda: (backend.status()["model_version"], backend.status()["state"]) == ("v1", "idle"))
        assert Redis.from_url(server.url).smembers("rq:queues") >= {b"rq:queue:pyramid-ner-train"}
        server.kill()
        backend.send(event("START_TRAINING"))
        eventually(lambda: backend.status()["model_version"] == "v2")


def test_job_is_json_and_has_no_time_limit(server):
    redis, calls = Redis.from_url(server.url), []
    queue = JobQueue(redis, lambda *args: calls.append(args), ["train"])
    queue.put("1.2", "train")
    (job,) = Queue("pyramid-ner-train", redis, serializer=JSONSerializer).jobs
    assert (list(job.args), job.timeout) == (["1.2", "train"], -1)
    assert (queue.run_one(), queue.run_one(), calls) == (True, False, [("1.2", "train")])


def test_job_cannot_name_another_function(server, tmp_path):
    redis, calls = Redis.from_url(server.url), []
    foreign = Queue("pyramid-ner-train", redis, serializer=JSONSerializer)
    job = foreign.enqueue("os.mkdir", str(tmp_path / "made"), on_success=Callback("no.such.module"))
    JobQueue(redis, calls.append, ["train"]).run_one()
    assert (calls, list(tmp_path.iterdir()), job.get_status()) == ([str(tmp_path / "made")], [], "finished")


def test_pickled_job_is_not_unpickled_and_blocks_no_other(server, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    redis, calls = Redis.from_url(server.url), []
    Queue("pyramid-ner-train", redis).enqueue("train", Trap(), meta={"trap": Trap()})
    queue = JobQueue(redis, lambda *args: calls.append(args), ["train"])
    queue.put("1.2", "train")
    for _ in range(2):
        queue.run_one()
    assert (calls, list(tmp_path.iterdir())) == ([("1.2", "train")], [])


def test_wake_up_reaches_redis(server):
    Waker(server.url)()
    assert Redis.from_url(server.url).blpop(["pyramid-ner:wake-up"], timeout=4)


@pytest.mark.parametrize("url", ["127.0.0.1:6379", "redis://127.0.0.1/?misspelt=1"])
def test_bad_url_is_refused(url):
    with pytest.raises(PyramidError, match="PYRAMID_REDIS_URL must look like"):
        Waker(url)
