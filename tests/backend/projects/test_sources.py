"""Sources through the commands and the routes."""

import json
import shutil
import threading
import time

import pytest

from benchmarks.stand_in_llm import stand_in
from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import sources
from pyramid_ner.backend.projects.asking import Question
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.backend.projects.recommenders import Recommenders
from pyramid_ner.backend.projects.schema import LabelSchema
from pyramid_ner.backend.store import ProjectRow
from pyramid_ner.model import constants, training
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.suggest.catalogue import Spec
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import annotated, event, key, suggested
from tests.model.suggest.test_token_classifier import make_classifier
from tests.needs import eventually

TEXT, ROME = "We flew to Rome on 2026-01-02.", {("Rome", "Place")}
KEY = "sk-a-secret-of-the-operator"


@pytest.fixture
def command(backend):
    backend.post("/setup", messages.setup())
    flags = "--project", 1, "--data-dir", backend.settings.data_dir
    return lambda *arguments: invoke(*arguments, *flags, env={"COLUMNS": "200"}).stdout


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


@pytest.fixture
def llm(command, monkeypatch):
    """Change its `answer` to change what it says."""
    with stand_in(lambda passage: server.answer(passage)) as server:
        server.answer = lambda passage: [("Rome", "place"), ("Mars", "Place"), ("flew", "Verb")]
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setattr(constants, "SOURCE_WAIT_SECONDS", 60)
        assert f"will send its task texts, labels and instructions to {server.url}" in command(
            "start-from", "--llm", "m"
        )
        yield server


def ask(backend, number, text=TEXT, config=CONFIG, **fields):
    body = messages.predict([text], config=config)
    return backend.post("/predict", body | {"tasks": [body["tasks"][0] | {"id": number} | fields]})["results"][0]


def records(backend):
    return {each["name"]: each for each in backend.status()["sources"]}


def test_glossary_and_patterns_suggest_on_the_first_task_and_say_so(backend, command, write):
    glossary, patterns = (
        write("g.csv", "Term;Type\nROME;place\n"),
        write("p.csv", "pattern,label\n\\d{4}-\\d\\d-\\d\\d,DATE\n"),
    )
    with pytest.raises(PyramidError, match="no label 'DATE'"):
        command("start-from", "--phrases", glossary, "--patterns", patterns)
    assert backend.status()["sources"] == []
    command("start-from", "--phrases", glossary, "--patterns", patterns, "--ignore-case", "--map", "date=Event")
    prediction = ask(backend, 1)
    assert suggested(prediction) == {*ROME, ("2026-01-02", "Event")}
    assert [each["meta"]["text"] for each in prediction["result"]] == [
        ["Suggested by: g.csv"],
        ["Suggested by: p.csv"],
    ]

    backend.send(annotated(1, unmark("We flew to {P Rome} on 2026-01-02.")))
    assert [(name, each["proposed"], each["precision"]) for name, each in records(backend).items()] == [
        ("g.csv", 1, 1),
        ("p.csv", 1, 0),
    ]
    assert json.loads(command("sources", "--json")) == backend.status()["sources"] and "Place" in command("sources")
    assert "p.csv" in command("status") and "p.csv" in backend.http.get(f"/?project={key()}&page=sources").text
    command("sources", "--remove", "p.csv")
    assert suggested(ask(backend, 2, "Rome on 2026-01-03")) == ROME
    with pytest.raises(PyramidError, match=r"no source 'patterns': choose one of g\.csv, predictions"):
        command("sources", "--remove", "patterns")


def test_glossary_may_use_the_old_names_of_a_label_map(backend, command, write):
    backend.set_options(label_map={"LOC": "Place"})
    command("start-from", "--phrases", write("g.tsv", "Rome\tLOC"))
    assert suggested(ask(backend, 1)) == ROME
    with pytest.raises(PyramidError, match="take a label_map"):
        command("start-from", "--predictions", "--map", "GPE=Place")


def test_only_the_words_of_a_spacy_pattern_that_are_given_by_lower_ignore_case(backend, command, write):
    patterns = [[{"lower": "rome"}], "US", [{"LOWER": "new"}, {"ORTH": "York"}]]
    lines = (json.dumps({"label": "PLACE", "pattern": each}) for each in patterns)
    command("start-from", "--phrases", write("g.jsonl", "\n".join(lines)))
    found = suggested(ask(backend, 1, "Fly us to Rome, the US, NEW York or new york."))
    assert found == {*ROME, ("US", "Place"), ("NEW York", "Place")}


def test_glossary_is_replaced_only_by_one_of_its_name_that_has_phrases(backend, command, write):
    command("start-from", "--phrases", write("a.tsv", "Rome\tPlace"), "--phrases", write("b.tsv", "We\tEvent"))
    command("start-from", "--phrases", write("c.tsv", "2026\tEvent"))
    assert "in place of the earlier" in command("start-from", "--phrases", write("b.tsv", "flew\tEvent"))
    with pytest.raises(PyramidError, match="has no phrases"):
        command("start-from", "--phrases", write("a.tsv", "term\tlabel\n"))
    with pytest.raises(PyramidError, match="two files are called"):
        command("start-from", "--phrases", write("a.tsv", "Rome\tPlace"), "--patterns", "other/a.tsv")
    assert suggested(ask(backend, 1)) == {*ROME, ("flew", "Event"), ("2026", "Event")}


def test_label_of_a_glossary_that_is_renamed_is_named_until_it_is_mapped(backend, command, write):
    command("start-from", "--phrases", write("g.tsv", "Rome\tPlace"))
    backend.post("/setup", messages.setup(config=(config := CONFIG.replace('"Place"', '"Town"'))))
    assert "g.tsv failed: the labeling config no longer has 'Place'" in backend.status()["messages"][-1]
    backend.set_options(config, label_map={"Place": "Town"})
    assert suggested(ask(backend, 1, config=config)) == {("Rome", "Town")} and not records(backend)["g.tsv"]["message"]


def test_costly_patterns_that_are_already_stored_are_left_out_and_named(backend, command):
    rows = [["((a{1000}){1000}){1000}", "Event"], ["(?R)", "Event"], ["Rome", "Place"]]
    with backend.database.write() as session:
        sources.add(session, lock_project(session, key()), Spec(name="patterns", kind="patterns"), rows)
    assert suggested(ask(backend, 1)) == ROME
    assert all(each in backend.status()["messages"][-1] for each in ("{1000} is too large", "(?R) calls itself"))


def test_classifier_suggests_under_mapped_labels_and_is_read_anew_from_its_folder(backend, command, tmp_path):
    for word in ("York", "Council"):
        folder = make_classifier(tmp_path / word, {word: "B-LOC"})
        shutil.rmtree(tmp_path / "ner", ignore_errors=True)
        command("start-from", "--model", shutil.move(folder, tmp_path / "ner"), "--map", "loc=place")
        assert suggested(ask(backend, 1, "the York Council")) == {(word, "Place")}


def test_text_that_a_classifier_cannot_read_in_time_goes_without_it(backend, command, tmp_path, write, monkeypatch):
    monkeypatch.setattr(constants, "SOURCE_WAIT_SECONDS", 0)  # which allows one window
    folder, glossary = make_classifier(tmp_path / "ner", {"York": "B-LOC"}), write("g.tsv", "Council\tOrganisation")
    command("start-from", "--model", folder, "--map", "loc=place", "--phrases", glossary)
    texts = ["the York", "Council " + "the York " * 600, "York"]
    found = [suggested(each) for each in backend.post("/predict", messages.predict(texts))["results"]]
    assert found == [{("York", "Place")}, {("Council", "Organisation")}, {("York", "Place")}]


def test_bad_source_goes_quiet_and_its_replacement_starts_with_a_clean_record(backend, command, write):
    command("start-from", "--patterns", write("p.csv", "pattern,label\n\\d+,Event\n"))
    shown = []
    for number in range(1, 7):
        shown.append(len(ask(backend, number, f"It took {number} days")["result"]))
        backend.send(annotated(number, unmark(f"It took {number} days"), at=number))
    assert shown[0] == 1 and shown[4:] == [0, 0] and records(backend)["p.csv"]["proposed"] == 6
    command("start-from", "--patterns", write("p.csv", "pattern,label\n\\d+ days,Event\n"))
    assert suggested(ask(backend, 9, "It took 9 days")) == {("9 days", "Event")}


def test_pattern_that_backtracks_is_stopped_and_named(backend, command, write, monkeypatch):
    monkeypatch.setattr("pyramid_ner.model.suggest.patterns.SECONDS", 0.3)
    command(
        "start-from", "--patterns", write("p.tsv", "pattern\tlabel\n(a|aa)+$\tEvent\n(aa|a)+$\tEvent\nRome\tPlace\n")
    )
    assert suggested(ask(backend, 1, "Rome " + "a" * 80 + "!")) == ROME
    message = backend.status()["messages"][-1]
    assert "the pattern (a|aa)+$ took too long" in message and "the pattern (aa|a)+$ took too long" in message


def test_imported_predictions_stay_in_use_but_ours_are_no_source(backend, command):
    theirs = {"model_version": "v1", "result": [messages.region(11, 15, "Place"), messages.region(11, 99, "Event")]}
    ours = ask(backend, 1, predictions=[theirs, {"result": None}, 7])
    assert suggested(ours) == ROME and ours["result"][0]["meta"]["source"] == "predictions"
    assert suggested(ask(backend, 2, predictions=[ours | {"model_version": "My backend"}])) == set()
    command("sources", "--remove", "predictions")
    assert suggested(ask(backend, 1, predictions=[theirs])) == set()
    command("start-from", "--predictions")
    assert suggested(ask(backend, 1, predictions=[theirs, ours])) == ROME


def test_llm_is_told_the_project_asked_once_and_erased_with_the_task(backend, llm, command, caplog):
    config = CONFIG.replace('value="Place"', 'value="Place" hint="A town or a land"')
    about = event("PROJECT_UPDATED", config=config, config_at=1)
    backend.send(
        annotated(9, unmark("We flew to {P Oslo}.")),
        about | {"project": about["project"] | {"expert_instruction": "Skip rivers."}},
    )
    assert suggested(ask(backend, 1, config=config)) == suggested(ask(backend, 1, config=config)) == ROME
    ((system, *examples, last),) = (each["messages"] for each in llm.requests)
    assert "Place: A town or a land" in system["content"] and "Skip rivers." in system["content"]
    assert (examples[0]["content"], last["content"], llm.keys) == ("We flew to Oslo.", TEXT, [KEY])
    assert (records(backend)["llm"]["calls"], records(backend)["llm"]["budget"]) == (1, constants.LLM_BUDGET)
    command("forget", "--task", 1)
    with backend.database.engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM answers").all() == []
    stored = b"".join(path.read_bytes() for path in backend.settings.data_dir.glob("*.sqlite3*"))
    assert KEY.encode() not in stored and KEY not in caplog.text


def test_new_hint_is_used_though_a_thread_with_the_old_config_came_after_it(backend, llm):
    recommenders = Recommenders(backend.settings, backend.database)

    def project():
        with backend.database.read() as session:
            return session.get(ProjectRow, key())

    old, config = project(), CONFIG.replace('value="Place"', 'value="Place" hint="A town"')
    backend.send(event("PROJECT_UPDATED", config=config, config_at=1))
    for each in (old, project()):
        (source,) = recommenders.get(each, LabelSchema.of(each)).sources.slow
    source.ask([Question(1, TEXT)])
    assert "Place: A town" in llm.requests[0]["messages"][0]["content"]


def test_llm_keeps_to_its_budget_and_to_the_address_that_the_operator_named(
    backend, make_backend, llm, command, monkeypatch
):
    command("start-from", "--llm", "m", "--budget", 2)
    assert [suggested(ask(backend, number)) for number in (1, 2, 3)] == [ROME, ROME, set()]
    assert len(llm.requests) == 2 and "budget of 2 calls is spent" in backend.status()["messages"][-1]
    assert any("budget of 2 calls is spent" in each for each in backend.http.post("/api/diagnosis").json["findings"])
    command("start-from", "--llm", "m")
    assert suggested(ask(backend, 3)) == ROME and records(backend)["llm"]["message"] is None
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/other")
    assert (
        suggested(ask(make_backend(), 4)) == set()
        and "OPENAI_BASE_URL is no longer" in backend.status()["messages"][-1]
    )
    assert len(llm.requests) == 3


def test_repeating_the_command_renews_a_spent_budget_at_once(backend, llm, command):
    command("start-from", "--llm", "m", "--budget", 1)
    assert [suggested(ask(backend, number)) for number in (1, 2)] == [ROME, set()]
    command("start-from", "--llm", "m", "--budget", 1)
    assert suggested(ask(backend, 2)) == ROME


def test_llm_address_may_be_spelt_in_any_way(backend, llm, command, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/".replace("http", "HTTP"))
    command("start-from", "--llm", "m")
    assert suggested(ask(backend, 1)) == ROME


@pytest.mark.parametrize(("status", "afterwards"), [(401, ROME), (400, set())], ids=["an outage", "a refused text"])
def test_llm_gives_up_on_a_text_only_if_that_may_be_the_cause(backend, llm, monkeypatch, status, afterwards):
    monkeypatch.setattr(constants, "SOURCE_REST_SECONDS", 0)
    working, llm.answer = llm.answer, lambda passage: status
    assert [suggested(ask(backend, 1)) for _ in range(3)] == [set()] * 3
    llm.answer = working
    assert [suggested(ask(backend, number)) for number in (1, 2)] == [afterwards, ROME]


def test_text_that_was_given_up_on_is_asked_about_again_later(backend, llm, monkeypatch):
    monkeypatch.setattr(constants, "SOURCE_REST_SECONDS", 0)
    working, llm.answer = llm.answer, lambda passage: 400
    assert [suggested(ask(backend, 1)) for _ in range(4)] == [set()] * 4 and len(llm.requests) == 3
    llm.answer = working
    monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + 3601)
    assert suggested(ask(backend, 1)) == ROME


def test_prose_is_not_kept_as_an_answer_and_once_does_not_stop_the_llm(backend, llm):
    answers = iter([[], "I cannot help with that.", [("Rome", "Place")]])
    llm.answer = lambda passage: next(answers)
    assert [suggested(ask(backend, number)) for number in (1, 1, 2)] == [set()] * 3
    assert "did not answer with the JSON" in backend.status()["messages"][-1]
    assert suggested(ask(backend, 2)) == ROME and records(backend)["llm"]["message"] is None


def test_long_text_goes_on_from_the_passage_that_failed(backend, make_backend, llm):
    text, working = " ".join(f"On day {number} we flew to Rome." for number in range(150)), llm.answer
    llm.answer = lambda passage: 429 if "day 149" in passage else working(passage)
    assert suggested(ask(backend, 1, text)) == set() and len(llm.requests) == 4
    llm.answer = working
    found = ask(make_backend(), 1, text)
    assert suggested(found) == ROME and len(found["result"]) == 150 and len(llm.requests) == 5


def test_text_tried_on_the_page_is_asked_about_again_with_a_new_hint(backend, llm):
    for hint in ("A town", "A town", "A land"):
        backend.post("/setup", messages.setup(config=CONFIG.replace('value="Place"', f'value="Place" hint="{hint}"')))
        assert backend.http.post("/", data={"project": key(), "action": "try", "text": TEXT}).status_code == 200
    assert len(llm.requests) == 2 and "Place: A land" in llm.requests[1]["messages"][0]["content"]


def test_slow_llm_is_not_waited_for_and_its_late_answer_renews_the_suggestion(backend, llm, monkeypatch):
    monkeypatch.setattr(constants, "SOURCE_WAIT_SECONDS", 0.5)
    get = Recommenders.get
    monkeypatch.setattr(Recommenders, "get", lambda *given: time.sleep(0.6) or get(*given))  # a model that loads
    go = threading.Event()
    llm.answer = lambda passage: go.wait(60) and [("Rome", "Place")]
    first = ask(backend, 1)
    assert suggested(first) == set()
    assert {each.daemon for each in threading.enumerate() if each.name.startswith("llm")} == {True}  # for Ctrl-C
    go.set()
    eventually(lambda: backend.post("/setup", messages.setup())["model_version"] != first["model_version"])
    assert suggested(ask(backend, 1)) == ROME and len(llm.requests) == 1


def test_llm_that_is_down_costs_only_its_own_spans_and_rests(backend, llm, command, write):
    command("start-from", "--phrases", write("g.tsv", "flew\tEvent"))
    llm.answer = lambda passage: 401
    assert [suggested(ask(backend, number)) for number in (1, 2)] == [{("flew", "Event")}] * 2
    assert len(llm.requests) == 1 and "refused the key" in backend.status()["messages"][-1]
    assert any("refused the key" in each for each in backend.http.post("/api/diagnosis").json["findings"])


def test_llm_is_no_longer_asked_once_the_model_is_as_good(trained, llm, command, monkeypatch):
    monkeypatch.setattr(constants, "TASKS_TO_RETIRE", 3)
    right = unmark("We flew to {P Rome} last week.")
    for number in (101, 102, 103):
        ask(trained, number, right.text)
        trained.send(annotated(number, right, at=number))
    trained.train()
    assert suggested(ask(trained, 104, right.text)) == ROME
    assert (len(llm.requests), records(trained)["llm"]["retired"], records(trained)["model"]["precision"]) == (
        3,
        True,
        1,
    )
    command("start-from", "--llm", "m")
    trained.train()
    ask(trained, 105, right.text)
    assert (len(llm.requests), records(trained)["llm"]["retired"]) == (4, False)


def test_imported_model_outlives_the_removal_of_what_it_was_taught(backend, command, model_folder, tmp_path):
    examples = corpus.write_jsonl(tmp_path / "old.jsonl", corpus.documents()[:5])
    command("start-from", "--model", model_folder, "--examples", examples)
    backend.work()
    command("sources", "--remove", "old.jsonl")
    backend.work()
    assert suggested(ask(backend, 1, "We flew to Rome last week.")) == ROME


def test_borrowed_texts_give_a_model_but_are_not_scored_exported_or_kept_after_removal(
    backend, command, tmp_path, monkeypatch
):
    real, taught = training.train, []
    monkeypatch.setattr(training, "train", lambda d, *a, **k: taught.append((d, k["weights"])) or real(d, *a, **k))
    backend.annotate(corpus.documents()[:20], project=2)
    with backend.database.write() as session:
        lock_project(session, key(2)).pinned = True  # so that it trains no model of its own
    lines = [unmark(f"Then {{E Zork}} left {number} times.") for number in range(20)]
    command("start-from", "--examples", corpus.write_jsonl(tmp_path / "old.jsonl", lines), "--from-project", 2)
    backend.work()
    status = backend.status()
    assert [status["versions"][0][name] for name in ("documents", "scores")] == [0, None] and command("export") == ""
    assert suggested(ask(backend, 1, "We flew to Rome last week.")) == ROME
    assert {each.whole for each in taught[-1][1]} == {constants.BORROWED_WEIGHT}
    assert {"Place" in each.unknown for each in taught[-1][0] if "Zork" in each.text} == {True}
    for name in records(backend):
        command("sources", "--remove", name)
    backend.work()
    assert (backend.status()["model_version"], backend.status()["rolled_back"]) == ("v0", False)
