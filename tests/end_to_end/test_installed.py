"""The package installed outside the checkout. Its dependencies are borrowed from this environment."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import pytest

from demo import servers
from pyramid_ner.pages.app import SCREENS
from tests import corpus, messages
from tests.commands import output, post, refusal, settled
from tests.needs import CHILDREN, ROOT, program

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/using-a-model.md").read_text(), re.DOTALL)
WRITTEN = {
    "jsonl": "a.jsonl",
    "label-studio": "a.json",
    "conll": "a.conll",
    "brat": "brat",
    "spacy": "a.spacy",
    "hugging-face": "a.parquet",
}
AFTER_THE_EXAMPLES = f"""
import json
from pyramid_ner.cli.main import app

documents = formats.read("test.jsonl")
for name, path in {WRITTEN}.items():
    formats.write(documents, path, name)
    assert [len(each.spans) for each in formats.read(path)] == [len(each.spans) for each in documents], name
for command in (
    "convert a.spacy --to conll --flat --split 60/20/20 --out parts",
    "train a.parquet --from my-model --out continued",
    "evaluate continued a.conll --errors errors.html",
    "predict my-model test.jsonl",
):
    app(command.split(), standalone_mode=False)

texts, loaded = [each.text for each in documents], spacy.load("my-pipeline")
print(json.dumps([[[s.start, s.end, s.label] for s in spans] for spans in tagger.predict(texts)]))
print(json.dumps([[[s.start_char, s.end_char, s.label_] for s in doc.spans["sc"]] for doc in loaded.pipe(texts)]))
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "pyramid-ner"
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "site", "tutorial", "*.egg-info", "__pycache__")
    )
    git = [program("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        output(*arguments, program=git)
    return folder


@pytest.fixture(scope="module")
def install(repository, tmp_path_factory):
    """Gives the `python` and the `pyramid-ner` of a new environment, which has the package from a wheel or from git."""

    @cache
    def install(source):
        folder, pip = tmp_path_factory.mktemp(source), [sys.executable, "-m", "pip"]
        target = f"git+{repository.as_uri()}"
        if source == "wheel":
            output("wheel", "--no-deps", "--wheel-dir", folder, repository, program=pip)
            (target,) = folder.glob("*.whl")
        output("-m", "venv", "--without-pip", folder / "env", program=[sys.executable])
        python, command = folder / "env/bin/python", folder / "env/bin/pyramid-ner"
        output("--python", python, "install", "--no-deps", target, program=pip)
        (packages,) = folder.glob("env/lib/*/site-packages")
        assert [path.name for path in packages.iterdir() if path.suffix != ".dist-info"] == ["pyramid_ner"]
        assert {path.parent.name for path in packages.rglob("py.typed")} == {"model", "formats"}

        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        where = "import pyramid_ner.model.presets as p; p.load_preset('fast'); print(p.__file__)"
        assert Path(output("-c", where, program=[python])).is_relative_to(packages)
        return python, command

    return install


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(CHILDREN))


@pytest.fixture
def without_extras(outside_the_checkout, tmp_path, monkeypatch):
    (folder := tmp_path / "site").mkdir()
    hiding = "sys.modules.update(dict.fromkeys(['spacy', 'datasets', 'pyarrow']))"
    (folder / "sitecustomize.py").write_text((CHILDREN / "sitecustomize.py").read_text() + hiding)
    monkeypatch.setenv("PYTHONPATH", str(folder))


@contextmanager
def serving(command, *flags):
    port, log = servers.free_port(), Path("serve.log")
    serve = [command, "serve", "--port", str(port), "--data-dir", "data", *flags]
    with log.open("wb") as errors, subprocess.Popen(serve, stderr=errors) as process:
        try:
            yield servers.Server(f"http://127.0.0.1:{port}", process, log).wait_until_up().url
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.long
def test_install_from_git_has_the_wheels_files(install):
    def files(source):
        (package,) = install(source)[0].parents[1].glob("lib/*/site-packages/pyramid_ner")
        return {path.relative_to(package) for path in package.rglob("*") if "__pycache__" not in path.parts}

    assert files("git") == files("wheel")


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_installed_package_serves_the_pages_and_a_suggestion(install, source, preset_file, without_extras):
    with serving(install(source)[1], "--preset", preset_file, "--workers", "0") as url:
        post(url, "/webhook", messages.annotated(1, document := corpus.documents()[0]))
        (prediction,) = post(url, "/predict", messages.predict([document.text]))["results"]
        assert ("Paris", "Place") in messages.suggested(prediction)
        screens = (f"?project=1&page={name}" for name in SCREENS)
        for path in ("", *screens, *(f"static/{each.name}" for each in (ROOT / "pages/static").iterdir())):
            assert httpx.get(f"{url}/{path}", timeout=60).status_code == 200, path


@pytest.mark.long
def test_installed_package_trains_predicts_and_serves(install, preset_file, without_extras):
    _, command = install("wheel")
    file = corpus.write_jsonl(Path("train.jsonl"), corpus.documents())
    output("train", file, "--out", "model", "--preset", preset_file, program=[command])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["timeout", "300", command, "predict", "model"], **pipes) as process:
        print(corpus.documents()[0].text, file=process.stdin, flush=True)
        first = json.loads(process.stdout.readline())  # while the pipe is still open
    assert [span["label"] for span in first["spans"]] == ["Organisation", "Place"]

    with serving(command, "--preset", preset_file) as url:
        post(url, "/webhook", messages.annotated(1, corpus.documents()[0]))
        post(url, "/webhook", messages.event("START_TRAINING"))
        settled(url, messages.key())
        (prediction,) = post(url, "/predict", messages.predict([first["text"]]))["results"]
        assert ("Paris", "Place") in messages.suggested(prediction)
        (result,) = post(url, "/api/tag", {"project": 1, "texts": [first["text"]]})["results"]
        assert len(result["spans"]) == len(prediction["result"])


@pytest.mark.long
def test_examples_of_the_docs_run_and_each_way_to_use_a_folder_gives_the_same_spans(install, preset_file):
    (python, command), documents = install("wheel"), corpus.documents()
    corpus.write_jsonl(Path("train.jsonl"), documents)
    corpus.write_jsonl(Path("test.jsonl"), documents := documents[:9] + corpus.many(9))
    script = "".join(EXAMPLES).replace('"fast"', repr(str(preset_file))) + AFTER_THE_EXAMPLES
    f1, *printed, of_python, of_spacy = output("-c", script, program=[python]).splitlines()
    assert float(f1) > 0.5 and printed[:2] == ["Bank of Rome Organisation", "Rome Place"]
    assert "B-Place" in Path("test.conll").read_text() and "Place" in Path("errors.html").read_text()
    assert {path.name for path in Path("parts").iterdir()} == {"train.conll", "dev.conll", "test.conll"}

    def spans_in(results):
        return [[[span["start"], span["end"], span["label"]] for span in each["spans"]] for each in results]

    of_predict = [json.loads(line) for line in printed if line.startswith("{")]
    with serving(command, "--model", "my-model") as url:
        of_http = post(url, "/api/tag", {"texts": [each.text for each in documents]})["results"]
    assert not Path("data").exists()
    assert json.loads(of_python) == json.loads(of_spacy) == spans_in(of_http) == spans_in(of_predict)


@pytest.mark.parametrize(
    ("extra", "to", "file"), [("spacy", "spacy", "a.spacy"), ("datasets", "hugging-face", "a.parquet")]
)
def test_missing_extra_is_named(install, without_extras, extra, to, file):
    _, command = install("wheel")
    labelled = corpus.write_jsonl(Path("train.jsonl"), corpus.documents())
    assert f"[{extra}]" in refusal("convert", labelled, "--to", to, "--out", file, program=[command])
    Path(file).write_bytes(b"content")
    assert f"[{extra}]" in refusal("convert", file, "--to", "jsonl", program=[command])
