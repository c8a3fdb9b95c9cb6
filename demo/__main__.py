"""Start everything, wait for the first models, print the login, and stop everything on Ctrl-C."""

import argparse
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx

from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.backend.labelstudio.connect import connect, save_model, webhooks
from pyramid_ner.model import Document, PyramidError

from . import histories, notes, servers
from .project import CONFIG, GLOSSARY, LABELLED, annotators, create_project, samples
from .running import login_in, until_stopped

_TITLE = "Nested entities demo"
_SECOND_TITLE = "Relations and attributes demo"
_THIRD_TITLE = "Concepts and choices demo"


def run(folder: Path, preset: str) -> None:
    login = login_in(folder)
    print("Starting Label Studio and the backend. The first start takes a few minutes.", flush=True)
    with servers.label_studio(folder / "label-studio", servers.free_port(8080), login) as site:
        variables = {"LABEL_STUDIO_URL": site.wait_until_up().url, "LABEL_STUDIO_API_KEY": login.token}
        with servers.backend(folder / "backend", servers.free_port(9090), ["--preset", preset], variables) as backend:
            backend.wait_until_up()
            with LabelStudio(site.url, login.token) as studio:
                project = _connected_project(studio, backend.url, _TITLE, samples(), LABELLED, CONFIG, annotators())
                second, third = (
                    _connected_project(studio, backend.url, title, each.samples(), each.LABELLED, each.CONFIG)
                    for title, each in ((_SECOND_TITLE, notes), (_THIRD_TITLE, histories))
                )
                keys = [studio.project(each).key for each in (project, second, third)]
            _give(backend, folder / "backend", keys[0], "phrases", GLOSSARY)
            _give(backend, folder / "backend", keys[2], "vocabulary", histories.VOCABULARY)
            labelled = LABELLED + notes.LABELLED + histories.LABELLED
            print(f"Waiting for models of the {labelled} model-labelled samples.", flush=True)
            for key in keys:
                _wait_for_model(backend, key)
            print(
                f"\nOpen         {site.url}/projects/{project}/data?labeling=1\n"
                f"Email        {login.email}\n"
                f"Password     {login.password}\n"
                f"Lead's page  {backend.url}\n\n"
                "Correct the suggested spans and submit. The model has not seen an Event yet: mark a few, such as\n"
                "'Berlin Marathon', and within seconds the next tasks have events suggested too.\n"
                "A small glossary suggests places too, and the lead's page shows how often it is right.\n"
                "Two model-labelled annotators differ in places: in a minute or two, settle those on that page.\n"
                "A second project has relations between drugs and symptoms, and the attribute 'negated':\n"
                f"{site.url}/projects/{second}/data?labeling=1\n"
                "A third links conditions to concepts. Correct that of 'stomach flu' by typing 'stomach bug' over it:\n"
                f"{site.url}/projects/{third}/data?labeling=1\n"
                f"Your work and the logs are kept in {folder}. Ctrl-C stops everything.",
                flush=True,
            )
            while True:
                site.check_alive()
                backend.check_alive()
                time.sleep(1)


def _connected_project(
    studio: LabelStudio,
    backend_url: str,
    title: str,
    documents: list[Document],
    labelled: int,
    config: str,
    work: Mapping[str, Sequence[Document]] = {},
) -> int:
    """One of the demo's projects, made on the first run. A later run may have had to take another port."""
    earlier = studio.request("GET", "/api/projects/", params={"title": title})["results"]
    project: int = earlier[0]["id"] if earlier else create_project(studio, title, documents, labelled, config, work)
    for model in studio.request("GET", "/api/ml/", params={"project": project}):
        if model["url"].startswith("http://127.0.0.1:") and model["url"] != backend_url:
            for hook in webhooks(studio, project, model["url"]):
                studio.request("PATCH", f"/api/webhooks/{hook['id']}/", json={"url": f"{backend_url}/webhook"})
            save_model(studio, model, credentials=None, url=backend_url)
    list(connect(studio, project, backend_url, credentials=None, ranked=False))
    if not earlier:  # the samples' order makes the tour
        (model,) = studio.request("GET", "/api/ml/", params={"project": project})
        save_model(studio, model, credentials=None, extra_params='{"ranking": false}')
    return project


def _give(backend: servers.Server, data_dir: Path, key: str, kind: str, path: Path) -> None:
    """A glossary or a vocabulary, unless the project has one."""
    if all(source["kind"] != kind for source in _status(backend, key)["sources"]):
        flags = ["--project", key, "--data-dir", str(data_dir), f"--{kind}", str(path)]
        subprocess.run([sys.executable, "-m", "pyramid_ner.cli", "start-from", *flags], check=True)


def _status(backend: servers.Server, key: str) -> dict[str, Any]:
    statuses = httpx.get(f"{backend.url}/api/projects", trust_env=False, timeout=60).json()
    return next(status for status in statuses if status["project"] == key)


def _wait_for_model(backend: servers.Server, key: str) -> None:
    tried = False
    while True:
        backend.check_alive()
        status = _status(backend, key)
        if status["model_version"] != "v0":
            return
        tried = tried or status["state"] != "failed"  # an earlier run's failure is about to be retried
        if tried and status["state"] in ("failed", "idle"):
            raise PyramidError(f"no model was trained. {'. '.join(status['messages'])}")
        time.sleep(0.5)  # asking more often would slow the training down


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--dir", type=Path, default=Path(".demo"), help="where the demo keeps its data")
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()
    until_stopped(lambda: run(arguments.dir.resolve(), arguments.preset))
