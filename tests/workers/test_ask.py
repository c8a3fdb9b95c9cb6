"""The job that asks slow sources ahead, with a list in place of Label Studio's open tasks."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from benchmarks.stand_in_llm import stand_in
from demo.project import CONFIG
from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.labelstudio.messages import OpenTask
from pyramid_ner.backend.store import ProjectRow
from pyramid_ner.model import constants
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.workers.context import JobContext
from tests import messages
from tests.commands import invoke

TEXTS = [text for number in range(40) if not is_held_out(text := f"We flew to Rome {number} times.")][:6]


@pytest.fixture
def backend(make_backend, monkeypatch):
    tasks = [OpenTask(id=id_, data={"text": text}, predictions=[]) for id_, text in enumerate(TEXTS, 1)]
    monkeypatch.setattr(stream, "open_tasks", lambda *_, ids=None: iter(tasks if ids is None else ()))
    monkeypatch.setattr(JobContext, "label_studio", lambda _: nullcontext((None, SimpleNamespace(id=1))))
    for name, value in {"ASKED_AHEAD": 2, "SPANS_TO_TEACH": 4, "SOURCE_REST_SECONDS": 0}.items():
        monkeypatch.setattr(constants, name, value)
    backend = make_backend(LABEL_STUDIO_URL="http://127.0.0.1:1", LABEL_STUDIO_API_KEY="unused", jobs="ask")
    backend.post("/setup", messages.setup())
    return backend


@pytest.fixture
def llm(backend, monkeypatch):
    """Its `faults` are the statuses that it gives, by text."""
    with stand_in(lambda passage: server.faults.get(passage, [("Rome", "Place")])) as server:
        server.faults = {}
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        command(backend, "start-from", "--llm", "m")
        yield server


def command(backend, *arguments):
    invoke(*arguments, "--project", 1, "--data-dir", backend.settings.data_dir)


def asked(backend, llm):
    """The texts that the LLM gets in all the work that is due."""
    llm.requests.clear()
    backend.work()
    return [each["messages"][-1]["content"] for each in llm.requests]


def has_teachers(backend):
    with backend.database.read() as session:
        return session.get(ProjectRow, messages.key()).has_teachers


def test_labelling_for_the_model_goes_on_after_an_outage(backend, llm, clock):
    llm.faults = dict.fromkeys(TEXTS[2:], 401)
    backend.work()
    assert not has_teachers(backend) and "will be asked again" in backend.status()["messages"][0]
    llm.faults = {}
    clock(constants.RETRY_SECONDS[0] + 1)
    assert asked(backend, llm) == TEXTS[2:] and has_teachers(backend) and backend.status()["messages"] == []


def test_spent_budget_ends_the_labelling(backend, llm):
    command(backend, "start-from", "--llm", "m", "--budget", 4)
    assert asked(backend, llm) == TEXTS[:4] and has_teachers(backend)
    assert ["budget" in each for each in backend.status()["messages"]] == [True]


def test_forgotten_task_is_not_sent(backend, llm):
    command(backend, "forget", "--task", 1)
    assert asked(backend, llm) == TEXTS[1:]


def test_tasks_are_labelled_anew_for_a_new_label(backend, llm, clock):
    backend.work()
    config = CONFIG.replace("<Label ", '<Label value="Ship"/><Label ', 1)
    backend.post("/setup", messages.setup(config=config))
    clock(constants.QUIET_SECONDS)
    assert asked(backend, llm) == TEXTS


def test_imported_model_is_not_taught_guesses(backend, llm, model_folder):
    command(backend, "start-from", "--model", model_folder)
    assert asked(backend, llm) == TEXTS[:2] and not has_teachers(backend)
