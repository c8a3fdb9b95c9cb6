import json
import subprocess
from dataclasses import replace

import pytest

from demo.project import CONFIG
from demo.servers import LABEL_STUDIO_BIN
from pyramid_ner.backend.projects.recommenders import Recommenders
from pyramid_ner.backend.projects.schema import LabelSchema
from pyramid_ner.backend.store.tables import ProjectRow
from pyramid_ner.model import Tagger, constants
from tests import corpus, messages
from tests.messages import key, suggested, version
from tests.needs import program

SENTENCE = "The Bank of Rome opened today."
ENTITIES = {("Bank of Rome", "Organisation"), ("Rome", "Place")}
TWO_TAGS = """<View>
  <Labels name="kind" toName="body" choice="multiple"><Label value="Place"/><Label value="Capital"/></Labels>
  <Labels name="role" toName="body"><Label value="Goal"/></Labels>
  <Text name="body" value="$story"/>
</View>"""
_VALIDATE = """
import json, sys
from label_studio_sdk.label_interface import LabelInterface
config, predictions = json.load(sys.stdin)
print(json.dumps([LabelInterface(config).validate_prediction(each, return_errors=True) for each in predictions]))
"""


def sdk_errors(config, predictions):
    command = [program(str(LABEL_STUDIO_BIN / "python")), "-c", _VALIDATE]
    answer = subprocess.run(
        command, input=json.dumps([config, predictions]), capture_output=True, text=True, check=True
    )
    return json.loads(answer.stdout)


def test_project_without_a_model_gets_empty_predictions_of_v0(backend):
    assert backend.post("/setup", messages.setup()) == {"model_version": "v0"}
    assert backend.predict([SENTENCE]) == [{"result": [], "score": 0, "model_version": "v0"}]


def test_one_task_does_not_void_its_batch(trained):
    body = messages.predict([SENTENCE, corpus.FILLER, "", None, ["a"], "\ud800", "We flew to Oslo last week."])
    body["tasks"][3:3] = [None, "junk", {"id": 9}, {"data": {"other": SENTENCE}}]
    results = trained.post("/predict", body)["results"]
    assert [suggested(each) for each in results] == [ENTITIES, *[set()] * 9, {("Oslo", "Place")}]
    assert {each["model_version"] for each in results} == {trained.post("/setup", messages.setup())["model_version"]}
    assert "'text'" in results[6]["warning"]
    assert sdk_errors(CONFIG, results) == [[]] * 11


@pytest.mark.slow
def test_second_labels_are_learned_and_suggested(backend):
    for number, place in enumerate(corpus.PLACES, 1):
        start, end = 11, 11 + len(place)
        result = [
            messages.region(start, end, "Place", "Capital", tag="kind", to="body"),
            messages.region(start, end, "Goal", tag="role", to="body"),
        ]
        body = messages.annotated(number, corpus.documents()[0], config=TWO_TAGS, result=result)
        body["task"]["data"] = {"story": f"We flew to {place} last week."}
        backend.send(body)
    backend.train(config=TWO_TAGS)
    (prediction,) = backend.predict(["We flew to Rome last week."], config=TWO_TAGS, field="story")
    assert [(each["from_name"], each["to_name"], each["value"]["labels"]) for each in prediction["result"]] == [
        ("kind", "body", ["Capital", "Place"]),
        ("role", "body", ["Goal"]),
    ]
    assert len({each["id"] for each in prediction["result"]}) == 2
    assert sdk_errors(TWO_TAGS, [prediction]) == [[]]


@pytest.mark.slow
def test_projects_have_their_own_models(trained):
    relabelled = [
        replace(each, spans=tuple(replace(span, label="Event") for span in each.spans if span.label == "Place"))
        for each in corpus.documents()
    ]
    assert trained.predict([SENTENCE], project=2)[0]["result"] == []
    trained.annotate(relabelled, project=2)
    trained.train(project=2)
    trained.train(project=2)
    assert suggested(trained.predict([SENTENCE], project=2)[0]) == {("Rome", "Event")}
    assert suggested(trained.predict([SENTENCE])[0]) == ENTITIES
    assert trained.http.get(f"/versions?project={key(1)}").json == {"versions": ["v1", "v0"]}
    assert trained.post("/versions", {"project": key(2)}) == {"versions": ["v2", "v1", "v0"]}


def test_label_removed_from_the_config_is_not_suggested(trained):
    (prediction,) = trained.predict([SENTENCE], config=CONFIG.replace("Organisation", "Company"))
    assert suggested(prediction) == {("Rome", "Place")}


@pytest.mark.usefixtures("briefly")
def test_each_version_is_loaded_once_and_served_without_a_restart(trained, make_backend, monkeypatch):
    loads, load = [], Tagger.load_moved
    monkeypatch.setattr(Tagger, "load_moved", lambda path, *rest: loads.append(path.name) or load(path, *rest))
    assert {trained.predict([SENTENCE])[0]["model_version"] for _ in range(100)} == {"v1"}
    assert loads == ["v1"]
    trained.train()
    assert trained.predict([SENTENCE])[0]["model_version"] == "v2"
    assert make_backend().status()["model_version"] == "v2"


def test_tasks_not_reached_in_time_do_not_pass_for_predicted(trained, monkeypatch):
    monkeypatch.setattr(constants, "ANSWER_SECONDS", -1)
    assert [(each["result"], each["model_version"]) for each in trained.predict([SENTENCE] * 2)] == [
        ([], "v1-unread")
    ] * 2


@pytest.mark.usefixtures("briefly")
def test_damaged_version_gives_way_to_the_one_before_until_a_new_one_is_trained(trained):
    trained.train()
    path = trained.settings.version_dir(key(), 2) / "weights.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + b"junk")
    (prediction,) = trained.predict([SENTENCE])
    assert (version(prediction), suggested(prediction)) == ("v1", ENTITIES)
    trained.work()
    assert trained.predict([SENTENCE])[0]["model_version"] == "v3"


@pytest.mark.usefixtures("briefly")
def test_text_that_a_worker_read_ahead_gets_the_same_answer_without_the_network(trained, make_backend, monkeypatch):
    plain = trained.predict([SENTENCE])
    with trained.database.read() as session:
        project = session.get(ProjectRow, key())
    model = Recommenders(trained.settings, trained.database).get(project, LabelSchema.of(project)).recommender.model
    model.store(SENTENCE, model.find([SENTENCE])[0])
    runs, logits = [], Tagger.logits
    monkeypatch.setattr(Tagger, "logits", lambda *given: runs.append(1) or logits(*given))
    assert make_backend().predict([SENTENCE]) == plain and not runs
    trained.train()
    runs.clear()
    assert trained.predict([SENTENCE])[0]["model_version"] == "v2" and runs
