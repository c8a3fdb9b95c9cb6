import shutil

import pytest

from demo.project import unmark
from tests import corpus, messages
from tests.messages import key, region, suggested

SENTENCE = "The Bank of Rome opened today."


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ('{"treshold": 0.5}', "unknown key 'treshold': did you mean 'threshold'"),
        ('{"threshold": 50}', "threshold: Input should be less than or equal to 1"),
        ("{threshold: 1}", "not valid JSON"),
        ("[]", "must be a JSON object"),
        ('{"label_map": {"a": "b", "b": "a"}}', "circle"),
        ('{"preset": "../../elsewhere.toml"}', "preset: String should match"),
        ('{"preset": "mine"}', "choose one of adjacent-attention, default"),
    ],
)
def test_bad_extra_params_are_named_in_the_connect_dialog_and_change_nothing(backend, typed, cause):
    response = backend.http.post("/setup", json=messages.setup() | {"extra_params": typed})
    assert response.status_code == 400 and cause in response.status
    assert backend.http.get("/api/projects").json == []


@pytest.mark.parametrize("typed", [None, "", " ", "{}", {}, {"ranking": False}, "null"])
def test_extra_params_may_be_empty_or_an_object(backend, typed):
    assert backend.post("/setup", messages.setup() | {"extra_params": typed}) == {"model_version": "v0"}


def test_key_of_another_backend_is_remarked_on_and_its_value_is_not_kept(backend):
    backend.set_options(api_key="SECRET")
    assert any("unknown key 'api_key'" in message for message in backend.status()["messages"])
    assert not any(b"SECRET" in path.read_bytes() for path in backend.settings.data_dir.glob("pyramid.sqlite3*"))


def test_thresholds_and_hidden_labels_apply_at_once(trained):
    def labels(**options):
        trained.set_options(**options)
        return {label for _, label in suggested(trained.predict([SENTENCE])[0])}

    assert labels(hide_labels=["Place"]) == {"Organisation"}
    trained.set_options(threshold=0.001, thresholds={"Place": 0.9})
    doubtful = [each for each in trained.predict(["Bank Council of the Rome"])[0]["result"] if each["score"] < 0.5]
    assert {label for each in doubtful for label in each["value"]["labels"]} == {"Organisation"}
    assert labels(hide_labels=["Plaice"]) == {"Organisation", "Place"}
    assert any("'Plaice'" in message for message in trained.status()["messages"])


def test_operators_preset_is_chosen_by_name(trained, preset_file):
    shutil.copytree(preset_file.parent, trained.settings.data_dir / "presets")
    (trained.settings.data_dir / "presets/mine.toml").write_text('base = "tiny.toml"\ndepth = 4')
    trained.set_options(preset="mine")
    trained.train()
    assert '"depth": 4' in (trained.settings.version_dir(key(), 2) / "model.json").read_text()


def test_retraining_waits_for_so_many_annotations(trained):
    trained.set_options(retrain_every=3)
    trained.work()
    trained.annotate(corpus.documents()[:2], first=100)
    assert trained.status()["state"] == "idle"
    trained.annotate(corpus.documents()[:1], first=102)
    assert trained.status()["state"] == "queued"


def test_interactive_mode_suggests_the_other_occurrences_of_what_was_just_marked(trained):
    body = messages.predict(["Oslo, Kiev and Kiev, Kiev2, Oslo or Kiev"])
    body["params"]["context"] = {"result": [region(0, 4, "Place"), region(15, 19, "Event"), region(5, 10, "Event")]}
    (prediction,) = trained.post("/predict", body)["results"]
    assert [each["value"] for each in prediction["result"]] == [
        {"start": 36, "end": 40, "text": "Kiev", "labels": ["Event"]}
    ]


def test_status_says_when_our_order_is_not_in_use(backend):
    def remarks(sampling):
        body = messages.annotated(1, unmark("{P Rome}"))
        backend.send(body | {"project": body["project"] | {"sampling": sampling}})
        return [message for message in backend.status()["messages"] if "order" in message]

    assert "has Sequential sampling" in remarks("Sequential sampling")[0]
    assert remarks("Uncertainty sampling") == []
    backend.set_options(ranking=False)
    assert remarks("Sequential sampling") == []
