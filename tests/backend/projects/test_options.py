import json
import shutil

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.labelstudio.options import Options
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import key, suggested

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
        ('{"preset": "mine"}', "choose one of accurate, adjacent-attention, default"),
    ],
)
def test_bad_extra_params_are_named_in_the_connect_dialog_and_change_nothing(backend, typed, cause):
    response = backend.http.post("/setup", json=messages.setup() | {"extra_params": typed})
    assert response.status_code == 400 and cause in response.status
    assert backend.http.get("/api/projects").json == []


def test_label_map_is_followed_to_its_end_however_long_the_chain():
    chain = {str(number): str(number + 1) for number in range(50_000)}
    options = Options(label_map=chain | {"50000": "50000", "branch": "7"})
    assert {*map(options.rename, options.label_map)} == {"50000"} and options.rename("other") == "other"


@pytest.mark.parametrize("typed", [None, "", " ", "{}", {}, {"ranking": False}, "null"])
def test_extra_params_may_be_empty_or_an_object(backend, typed):
    assert backend.post("/setup", messages.setup() | {"extra_params": typed}) == {"model_version": "v0"}


def test_key_of_another_backend_is_remarked_on_and_its_value_is_not_kept(backend):
    backend.set_options(api_key="SECRET")
    assert any("unknown key 'api_key'" in message for message in backend.status()["messages"])
    assert not any(b"SECRET" in path.read_bytes() for path in backend.settings.data_dir.glob("pyramid.sqlite3*"))


def test_threshold_is_on_the_scale_of_the_scores_and_a_lower_one_shows_more(trained, model_folder, tmp_path):
    (file := tmp_path / "text.txt").write_text(text := "Bank Council of the Rome flew Museum to New today")

    def in_the_project(threshold):
        trained.set_options(threshold=threshold)
        return sorted(each["score"] for each in trained.predict([text])[0]["result"])

    def of_the_folder(threshold):
        printed = json.loads(invoke("predict", model_folder, file, "--threshold", threshold).stdout)
        return sorted(each["score"] for each in printed["spans"])

    for scores in (in_the_project, of_the_folder):
        low = scores(0.1)
        assert 0.1 <= low[0] < 0.3 and scores(0.3) == [each for each in low if each >= 0.3]


def test_thresholds_and_hidden_labels_apply_at_once(trained):
    def labels(**options):
        trained.set_options(**options)
        return {label for _, label in suggested(trained.predict([SENTENCE])[0])}

    assert labels(hide_labels=["Place"]) == {"Organisation"}
    trained.set_options(threshold=0.001, thresholds={"Place": 0.9})
    doubtful = [each for each in trained.predict(["Bank Council of the Rome"])[0]["result"] if each["score"] < 0.5]
    assert {label for each in doubtful for label in each["value"]["labels"]} == {"Organisation"}


@pytest.mark.parametrize(
    "options", [{"hide_labels": ["Plaice"]}, {"thresholds": {"Plaice": 1}}, {"label_map": {"a": "Plaice"}}]
)
def test_label_that_the_config_lacks_is_refused_by_name_unless_it_was_removed_later(backend, options):
    response = backend.http.post("/setup", json=messages.setup() | {"extra_params": options})
    assert (
        response.status_code == 400
        and "'Plaice', which the labeling config lacks: did you mean 'Place'" in response.status
    )
    backend.set_options(CONFIG.replace("Place", "Plaice"), **options)
    backend.set_options(**options)
    backend.set_options(**options, retrain_every=2)
    assert any("'Plaice'" in message for message in backend.status()["messages"])


@pytest.mark.usefixtures("briefly")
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


def test_status_says_when_our_order_is_not_in_use(backend):
    def remarks(sampling):
        body = messages.annotated(1, unmark("{P Rome}"))
        backend.send(body | {"project": body["project"] | {"sampling": sampling}})
        return [message for message in backend.status()["messages"] if "order" in message]

    assert "has Sequential sampling" in remarks("Sequential sampling")[0]
    assert remarks("Uncertainty sampling") == []
    backend.set_options(ranking=False)
    assert remarks("Sequential sampling") == []
