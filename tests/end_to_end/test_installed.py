"""The package installed outside the checkout. Its dependencies are borrowed from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from demo import servers
from tests import corpus, messages
from tests.commands import output, post, settled
from tests.needs import ROOT, program


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "pyramid-ner"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    git = [program("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        output(*arguments, program=git)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_trains_predicts_and_serves(source, repository, preset_file, tmp_path):
    pip = [sys.executable, "-m", "pip"]
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        output("wheel", "--no-deps", "--wheel-dir", tmp_path, repository, program=pip)
        (target,) = tmp_path.glob("*.whl")
    output("-m", "venv", "--without-pip", tmp_path / "env", program=[sys.executable])
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/pyramid-ner"
    output("--python", python, "install", "--no-deps", target, program=pip)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    assert [path.name for path in packages.iterdir() if path.suffix != ".dist-info"] == ["pyramid_ner"]

    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = "import pyramid_ner.model.presets as p; p.load_preset('fast'); print(p.__file__)"
    assert Path(output("-c", where, program=[python], cwd=tmp_path)).is_relative_to(packages)

    file = corpus.write_jsonl(tmp_path / "train.jsonl", corpus.documents())
    output("train", file, "--out", "model", "--preset", preset_file, program=[command], cwd=tmp_path)
    first = json.loads(output("predict", "model", file, program=[command], cwd=tmp_path).splitlines()[0])
    assert [span["label"] for span in first["spans"]] == ["Organisation", "Place"]

    port, log = servers.free_port(), tmp_path / "serve.log"
    serve = [command, "serve", "--port", str(port), "--data-dir", "data", "--preset", preset_file]
    with log.open("wb") as errors, subprocess.Popen(serve, cwd=tmp_path, stderr=errors) as process:
        try:
            url = servers.Server(f"http://127.0.0.1:{port}", process, log).wait_until_up().url
            post(url, "/webhook", messages.annotated(1, corpus.documents()[0]))
            post(url, "/webhook", messages.event("START_TRAINING"))
            settled(url, messages.key())
            (prediction,) = post(url, "/predict", messages.predict([first["text"]]))["results"]
            assert ("Paris", "Place") in messages.suggested(prediction)
        finally:
            process.terminate()
