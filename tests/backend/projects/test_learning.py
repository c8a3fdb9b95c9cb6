"""The learning loop through the routes: memory, teams, guidelines, promotion and work saved."""

from dataclasses import replace

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import versions
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.model import Tagger, training
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import Span
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import annotated, event, key, suggested

FLIGHT = "We flew to Rome last week."
ROME, AS_EVENT, PLAIN = (unmark(FLIGHT.replace("Rome", mark)) for mark in ("{P Rome}", "{E Rome}", "Rome"))
PLACE = {("Rome", "Place")}


def shown(backend, text=FLIGHT, **options):
    return suggested(backend.predict([text], **options)[0])


def roll_back(backend, number=None):
    with backend.database.write() as session:
        versions.roll_back(session, lock_project(session, key()), number)


def test_first_annotation_helps_on_the_very_next_task_and_its_deletion_undoes_that(backend):
    backend.annotate([unmark("The {O Bank of {P Rome}} opened.")])
    (prediction,) = backend.predict(["Ask the Bank of Rome."])
    assert (suggested(prediction), messages.version(prediction)) == ({("Bank of Rome", "Organisation"), *PLACE}, "v0")
    backend.send(event("TASKS_DELETED", tasks=[{"id": 1}]))
    assert shown(backend, "Ask the Bank of Rome.") == set()


def test_correction_shows_before_any_retrain(trained):
    assert shown(trained) == PLACE
    trained.annotate([AS_EVENT], first=99, at=5)
    assert (shown(trained), trained.status()["model_version"]) == ({("Rome", "Event")}, "v1")


def test_team_is_merged_by_vote_unless_there_is_a_ground_truth_or_someone_is_left_out(backend):
    for number, document in enumerate([ROME, ROME, AS_EVENT], 1):
        backend.send(annotated(number, document, task=1, at=number, completed_by=number))
    assert backend.documents() == [ROME]
    agreement = {label: (each["f1"], each["spans"]) for label, each in backend.status()["agreement"].items()}
    assert agreement == {"Event": (0, 2), "Place": (0.5, 4)}
    backend.set_options(leave_out_annotators=[1, 2])
    assert (backend.documents(), backend.status()["annotations"]) == ([AS_EVENT], 1)
    backend.set_options()
    backend.send(annotated(4, PLAIN, task=1, at=0, completed_by=1, ground_truth=True))
    assert backend.documents() == [PLAIN]


def test_work_saved_is_measured_against_what_was_suggested(trained):
    text = "The Bank of Rome opened today."
    body = messages.predict([text, text, text])
    body["tasks"] = [task | {"id": 100 + task["id"]} for task in body["tasks"]]
    trained.post("/predict", body)
    trained.annotate([unmark("The {O Bank of {P Rome}} opened today.")], first=100, completed_by=7)
    trained.annotate([unmark("The {F Bank of Rome} opened {E today}.")], first=101, completed_by=8)
    trained.annotate([unmark(text)], first=102, was_cancelled=True)
    saved = trained.status()["work_saved"]
    counts = {"accepted": 2, "relabelled": 1, "moved": 0, "deleted": 1, "added": 1, "edits": 4, "spans": 4, "saved": 0}
    assert saved["versions"] == {"v1": counts} and saved["saved"] == 0
    assert {name: row["saved"] for name, row in saved["annotators"].items()} == {"7": 1, "8": -1}
    assert (saved["labels"]["Place"]["deleted"], saved["labels"]["Facility"]["relabelled"]) == (1, 1)
    trained.annotate([unmark("The {O Bank of {P Rome}} opened today.")], first=101, at=9, completed_by=8)
    assert trained.status()["work_saved"]["saved"] == 1


@pytest.mark.slow
def test_worse_candidate_is_recorded_and_never_serves(backend, monkeypatch):
    backend.annotate(corpus.many(320))
    backend.train()
    real = training.train

    def spoiled(*args, **options):
        trained = real(*args, **options)
        trained.tagger.network.classify.bias.data[0] += 100
        return trained

    monkeypatch.setattr(training, "train", spoiled)
    for _ in range(2):
        backend.train()
    status = backend.status()
    assert [each["decision"] for each in status["versions"]] == ["rejected", "rejected", "unjudged"]
    assert (status["model_version"], status["state"], shown(backend)) == ("v1", "idle", PLACE)
    assert "v3 was not promoted; clearly worse" in status["messages"][0]
    assert sorted(path.name for path in backend.settings.models_dir(key()).iterdir()) == ["v1", "v3"]
    monkeypatch.undo()
    backend.train()
    assert backend.status()["versions"][0]["decision"] == "promoted"


@pytest.mark.slow
def test_batch_of_random_labels_spoils_neither_model_nor_memory(backend):
    documents = corpus.many(300)

    def f1():
        found = backend.predict([each.text for each in documents[250:]])
        values = ([region["value"] for region in each["result"]] for each in found)
        spans = [[Span(each["start"], each["end"], *each["labels"]) for each in regions] for regions in values]
        return evaluate(documents[250:], spans).overall.f1

    backend.annotate(documents[:120])
    backend.train()
    before = f1()
    backend.annotate(corpus.with_random_labels(documents[120:250]), first=121, at=5)
    backend.train()
    assert f1() >= before - 0.02 > 0.9
    assert any("look random" in message for message in backend.status()["messages"])


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_rollback_stays_until_released(trained, clock):
    trained.train()
    roll_back(trained)
    trained.annotate([ROME], first=99)
    trained.train()
    assert messages.version(trained.post("/setup", messages.setup())) == "v1"
    assert (messages.version(trained.predict([FLIGHT])[0]), trained.status()["rolled_back"]) == ("v1", True)
    with pytest.raises(PyramidError, match="no version v9: choose one of v2, v1, v0"):
        roll_back(trained, 9)
    with trained.database.write() as session:
        versions.release(lock_project(session, key()))
    trained.work()
    assert trained.status()["model_version"] == "v3"


@pytest.mark.usefixtures("briefly")
def test_rollback_during_a_training_holds_its_result_back(trained, monkeypatch):
    trained.train()
    real = training.train
    monkeypatch.setattr(training, "train", lambda *args, **options: roll_back(trained) or real(*args, **options))
    trained.train()
    assert (trained.status()["model_version"], trained.status()["versions"][0]["decision"]) == ("v1", "held")


@pytest.mark.slow
def test_label_map_covers_a_rename_and_a_merge_also_after_a_rollback(trained):
    config = CONFIG.replace('"Place"', '"Name"').replace('<Label value="Organisation" background="#2f6fde"/>', "")
    expected, text = {("Bank of Rome", "Name"), ("Rome", "Name")}, "The Bank of Rome opened today."
    trained.send(event("PROJECT_UPDATED", config=config, config_at=1))
    assert (key(), "sync") in trained.due()
    trained.set_options(config, label_map={"Place": "Town", "Town": "Name", "Organisation": "Name"})
    assert shown(trained, text, config=config) == expected
    trained.train(config=config, config_at=1)
    assert not any("left out" in message for message in trained.status()["messages"])
    assert (trained.status()["model_version"], shown(trained, text, config=config)) == ("v2", expected)
    assert not any(document.unknown for document in trained.documents())
    roll_back(trained)
    assert shown(trained, text, config=config) == expected


@pytest.mark.slow
def test_removing_a_label_and_bringing_it_back_loses_nothing(trained):
    before = trained.documents()
    trained.train(config=CONFIG.replace('"Place"', '"Other"'), config_at=1)
    trained.train(config_at=2)
    assert (trained.documents(), shown(trained)) == (before, PLACE)


def test_label_added_later_is_unknown_in_older_annotations_until_they_are_updated(backend):
    early = CONFIG.replace('<Label value="Place" background="#2e9e4f"/>', "")
    backend.annotate([PLAIN] * 3, config=early)
    backend.send(event("PROJECT_UPDATED", config_at=1))
    backend.annotate([ROME], first=4, at=2)
    backend.annotate([PLAIN], config=early)  # delivered again, late
    assert [each.unknown for each in backend.documents()] == [{"Place"}] * 3 + [set()]
    assert shown(backend) == PLACE
    backend.annotate([PLAIN], action="ANNOTATION_UPDATED", at=3)
    assert backend.documents()[0] == PLAIN


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_second_rollback_skips_the_version_that_was_rolled_back_from(trained):
    trained.train()
    roll_back(trained)
    with trained.database.write() as session:
        versions.release(lock_project(session, key()))
    trained.work()
    roll_back(trained)
    assert trained.status()["model_version"] == "v1"


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_last_version_of_an_earlier_day_outlasts_pruning(trained, clock):
    clock(86_400)
    for _ in range(6):
        trained.train()
    assert [each["version"] for each in trained.status()["versions"] if each["pruned"]] == ["v2"]


@pytest.mark.usefixtures("briefly")
def test_versions_that_were_rolled_back_from_do_not_push_out_the_one_that_was_chosen(trained):
    for _ in range(3):
        trained.train()
    with trained.database.write() as session:
        versions.roll_back(session, project := lock_project(session, key()), 1)
        versions.release(project)
    for _ in range(3):
        trained.train()
    assert [each["version"] for each in trained.status()["versions"] if each["pruned"]] == ["v2"]


def test_label_map_finds_a_label_that_was_written_as_its_alias(backend):
    early = CONFIG.replace('value="Place"', 'value="City" alias="CTY"')
    backend.annotate([replace(ROME, spans=(replace(ROME.spans[0], label="CTY"),))], config=early)
    backend.set_options(label_map={"City": "Place"})
    assert backend.documents() == [ROME]


def test_text_added_to_the_config_later_is_not_taken_for_empty(backend):
    body = annotated(1, ROME)
    backend.send(body | {"task": body["task"] | {"data": {"text": ROME.text, "title": "About Rome"}}})
    title = '<Labels name="more" toName="title"><Label value="Place"/></Labels><Text name="title" value="$title"/>'
    backend.send(event("PROJECT_UPDATED", config=CONFIG.replace("<Style>", f"{title}<Style>"), config_at=1))
    assert backend.documents() == [ROME]


def test_model_keeps_a_renamed_label_through_a_training_before_the_map_is_set(trained):
    config = CONFIG.replace('"Place"', '"Town"')
    trained.train(config=config, config_at=1)
    trained.set_options(config, label_map={"Place": "Town"}, leave_out_annotators=[1], threshold=0.4)  # no memory helps
    assert (trained.status()["model_version"], shown(trained, config=config)) == ("v2", {("Rome", "Town")})


def test_queue_that_runs_low_is_ranked_again_while_rolled_back(trained):
    roll_back(trained, 1)
    trained.work()
    with trained.database.write() as session:
        lock_project(session, key()).queue = list(range(100, 121))
    trained.annotate([ROME], first=100)
    assert trained.due() == []
    trained.annotate([ROME], first=101)
    assert trained.due() == [(key(), "rank")]


def test_project_can_have_flat_suggestions_from_nested_annotations(trained, tmp_path):
    text = "The Bank of Rome opened today."
    assert shown(trained, text) == {("Bank of Rome", "Organisation"), ("Rome", "Place")}
    before = trained.predict([text])[0]["model_version"]
    trained.set_options(nesting="never")
    assert len(shown(trained, text)) == 1 and trained.predict([text])[0]["model_version"] != before
    name, data = trained.predict([text])[0]["model_version"], trained.settings.data_dir
    invoke("export", "--project", 1, "--version", name, "--out", tmp_path / "flat", "--data-dir", data)
    assert name.startswith("v1-") and len(Tagger.load(tmp_path / "flat").predict([text])[0]) == 1


def test_suggestions_are_flat_until_an_annotation_nests_or_a_setting_says_otherwise(backend):
    text, both = "The Lima Council met.", {("Lima Council", "Organisation"), ("Lima", "Place")}
    backend.annotate([unmark("{O Acme} is in {P Oslo}.")])
    backend.list_phrases({"Lima Council": ["Organisation"], "Lima": ["Place"]})
    assert shown(backend, text) == {("Lima Council", "Organisation")}
    backend.set_options(nesting="always")
    assert shown(backend, text) == both
    backend.set_options()
    backend.annotate([unmark("The {O Bank of {P Rome}}.")], first=2)
    assert shown(backend, text) == both
