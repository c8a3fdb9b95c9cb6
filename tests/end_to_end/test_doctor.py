"""Each silent failure, set up in a real Label Studio."""

from contextlib import contextmanager, suppress

import pytest

from demo import servers
from demo.project import CONFIG, create_project
from pyramid_ner.backend.labelstudio.client import LabelStudio, LabelStudioError
from pyramid_ner.backend.labelstudio.connect import connect
from pyramid_ner.backend.projects import workers
from pyramid_ner.model.text.spans import Document
from tests import corpus
from tests.commands import invoke
from tests.conftest import ALL_JOBS

pytestmark = pytest.mark.label_studio

AUTH = ("team", "s3cret")
CREDENTIALS = {"BASIC_AUTH_USER": AUTH[0], "BASIC_AUTH_PASS": AUTH[1]}
BY_HAND = {"auth_method": "BASIC_AUTH", "basic_auth_user": AUTH[0], "basic_auth_pass": AUTH[1], "title": "mine"}


@pytest.fixture
def project(studio):
    return create_project(studio, "Doctor", corpus.documents()[:3], labelled=0)


@pytest.fixture
def serve(make_backend, site, personal_token):
    @contextmanager
    def start(worker=True, **given):
        backend = make_backend(
            **CREDENTIALS | {"LABEL_STUDIO_URL": site.url, "LABEL_STUDIO_API_KEY": personal_token} | given
        )
        with backend.database.write() as session:
            if worker:
                workers.report(session, "test", ALL_JOBS)
        with backend.listening() as url:
            yield url

    return start


@pytest.fixture
def url(serve):
    with serve() as url:
        yield url


@pytest.fixture
def doctor(site, personal_token, project):
    def run(url, *flags, **env):
        where = ["--url", site.url, "--token", personal_token, "--project", project, "--backend-url", url]
        result = invoke("doctor", *where, *flags, env=CREDENTIALS | env)
        assert (result.exit_code == 0) == (result.stdout == "Found nothing wrong.\n") and AUTH[1] not in result.output
        return result.stdout.splitlines() if result.exit_code else []

    return run


def assert_findings(lines, *parts):
    assert len(lines) == len(parts) and all(part in line for part, line in zip(parts, lines, strict=True)), lines


def test_set_up_by_hand_over_imported_predictions_is_found_and_connect_mends_it(doctor, url, studio, project):
    assert_findings(doctor(url), "has no model: run `pyramid-ner connect`")
    task = next(studio.tasks(project))[0].id
    studio.request("POST", "/api/predictions/", json={"task": task, "result": [], "model_version": "old"})
    studio.request("PATCH", f"/api/projects/{project}/", json={"model_version": "old"})
    studio.request("POST", "/api/ml/", json=BY_HAND | {"project": project, "url": url})
    assert_findings(doctor(url), "lacks the backend's credentials", "predictions 'old'", "Sequential sampling ignores")
    list(connect(studio, project, url, AUTH))
    assert doctor(url) == []
    studio.request("PATCH", f"/api/projects/{project}/", json={"start_training_on_annotation_update": True})
    assert_findings(doctor(url), "each Submit asks for a training")


@pytest.mark.parametrize("left_on", ["ML_BLOCK_LOCAL_IP", "SSRF_PROTECTION_ENABLED"])
def test_blocked_local_addresses_are_found(doctor, url, studio, project, site_folder, login, left_on):
    with (
        servers.label_studio(site_folder, servers.free_port(), login, **{left_on: "true"}) as strict,
        LabelStudio(strict.wait_until_up().url, login.token) as client,
    ):
        with pytest.raises(LabelStudioError, match="reserved network address"):
            client.request("POST", "/api/ml/", json=BY_HAND | {"project": project, "url": url})
        findings = doctor(url, "--url", strict.url)
    assert f"{left_on}=false" in findings[0]
    assert_findings(findings[1:], *([] if left_on == "ML_BLOCK_LOCAL_IP" else ["suggestions are off", "sampling"]))
    list(connect(studio, project, url, AUTH))
    assert doctor(url) == []


def test_host_without_a_dot_is_found(doctor, url, studio, project):
    dotless = url.replace("127.0.0.1", "2130706433")  # the same address, written as one number
    with suppress(LabelStudioError):
        studio.request("POST", "/api/ml/", json=BY_HAND | {"project": project, "url": dotless})
    assert any("makes no webhook for a host like that" in line for line in doctor(dotless))


def test_missing_or_refused_tokens_are_found(doctor, serve, studio, project):
    with serve(LABEL_STUDIO_API_KEY=None) as url:
        list(connect(studio, project, url, AUTH))
        assert_findings(doctor(url), "never uses the token that Label Studio sends")
        assert "legacy tokens are off by default" in doctor(url, "--token", "0123")[-1]
        assert "set BASIC_AUTH_USER" in doctor(url, BASIC_AUTH_PASS="mistyped")[0]
    assert_findings(doctor(url), "does not answer", "gets no answer")
    with serve(LABEL_STUDIO_API_KEY="0123") as url:
        assert "backend cannot use its LABEL_STUDIO_URL" in doctor(url)[0]


def test_unusable_config_and_bad_extra_params_are_found_and_named_on_connecting(doctor, url, studio, project):
    with pytest.raises(LabelStudioError, match="did you mean 'threshold'"):
        studio.request(
            "POST", "/api/ml/", json=BY_HAND | {"project": project, "url": url, "extra_params": '{"treshold": 1}'}
        )
    studio.request(
        "PATCH", f"/api/projects/{project}/", json={"label_config": '<View><Text name="t" value="$text"/></View>'}
    )
    assert "needs a Labels tag" in doctor(url)[0]
    with pytest.raises(LabelStudioError, match="needs a Labels tag"):
        studio.request("POST", "/api/ml/", json=BY_HAND | {"project": project, "url": url})


def test_text_that_looks_like_a_path_is_remarked_on(doctor, url, studio):
    project = create_project(studio, "Paths", [Document("/data/upload/1/a.txt")], labelled=0)
    assert 'add valueType="url"' in doctor(url, "--project", project)[0]
    config = CONFIG.replace('value="$text"', 'value="$text" valueType="url"')
    studio.request("PATCH", f"/api/projects/{project}/", json={"label_config": config})
    assert "cannot be read" in doctor(url, "--project", project)[0]


def test_dead_worker_redis_encoder_and_database_are_found(doctor, serve, tmp_path):
    (tmp_path / "gone.toml").write_text(f'encoders = ["{tmp_path / "gone"}"]')
    with serve(worker=False, redis_url=f"unix://{tmp_path}/none", preset=str(tmp_path / "gone.toml")) as url:
        assert_findings(doctor(url), "No worker is alive", "Redis cannot be reached", "gone does not exist", "no model")
    findings = doctor(url, PYRAMID_DATABASE_URL=f"postgresql://user:hidden@127.0.0.1:{servers.free_port()}/none")
    assert "cannot open the database" in findings[1] and "hidden" not in findings[1]
