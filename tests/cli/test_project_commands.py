import json
import shutil
from dataclasses import replace

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.model import PyramidError, Tagger
from pyramid_ner.model.encoders import _loaded
from pyramid_ner.model.text.spans import Document, Span
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import annotated, event, key, suggested

SECRET = unmark("Patient {P Zanzibarian} was seen.")


@pytest.fixture
def command(tmp_path):
    return lambda name, *flags, project=1: (
        invoke(name, "--project", project, "--data-dir", tmp_path / "data", *flags).stdout
    )


@pytest.mark.usefixtures("briefly")
def test_rollback_and_release(trained, command):
    with pytest.raises(PyramidError, match="no version before v1"):
        command("rollback")
    trained.train()
    assert "serves v1 until" in command("rollback", project=key())
    assert "Rolled back to v1" in command("status")
    assert "serves v2" in command("rollback", "--to", "v2")
    command("rollback", "--release")
    assert (trained.status()["rolled_back"], trained.status()["state"]) == (False, "queued")
    for flags, cause in (
        (["--to", "two"], "not a version"),
        (["--project", 5], f"no project 5: choose one of {key()}"),
    ):
        with pytest.raises(PyramidError, match=cause):
            command("rollback", *flags)


def test_status_shows_the_work_saved_and_agreement(trained, command):
    trained.post(
        "/predict", messages.predict([""]) | {"tasks": [{"id": 2, "data": {"text": corpus.documents()[1].text}}]}
    )
    trained.send(annotated(99, corpus.documents()[1], task=2, completed_by=2))
    lines = [line.split() for line in command("status").splitlines()]
    assert ["Annotator", "2", "100%", "1", "0", "0", "0", "0"] in lines
    assert ["Place", "100%", "(0", "to", "100)", "2"] in lines
    assert json.loads(command("status", "--json")) == trained.http.get("/api/projects").json


def test_export_writes_the_merged_annotations(backend, command, tmp_path):
    for number, line in enumerate(["{P Rome }is", "{P Rome} is", "{E Rome} is"], 1):
        backend.send(annotated(number, unmark(line), task=7, at=number, completed_by=number))
    expected = {"task": 7, "text": "Rome is", "spans": [{"start": 0, "end": 4, "label": "Place"}]}
    assert json.loads(command("export")) == expected
    command("export", "--out", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == expected


def test_exported_version_stands_alone_and_holds_no_phrase(make_backend, preset_file, command, tmp_path):
    shutil.copytree(preset_file.parent, tmp_path / "own")
    backend = make_backend(preset=str(tmp_path / "own/tiny.toml"))
    backend.annotate([*corpus.documents(), SECRET])
    backend.train()
    command("export", "--version", "current", "--out", tmp_path / "first")
    with pytest.raises(PyramidError, match="no model for v5"):
        command("export", "--version", "v5", "--out", tmp_path / "other")
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    shutil.rmtree(tmp_path / "own")
    _loaded.clear()
    assert Tagger.load(folder).predict([corpus.documents()[0].text]) == [list(corpus.documents()[0].spans)]
    assert "Organisation, Place" in (folder / "README.md").read_text()
    for content in (path.read_bytes() for path in folder.rglob("*") if path.is_file()):
        assert b"Zanzibarian" not in content and bytes(tmp_path) not in content


def test_project_starts_from_a_trained_folder_and_keeps_what_it_knew(backend, tagger, command, tmp_path):
    tagger.save(tmp_path / "model")
    backend.post("/setup", messages.setup())
    assert "as v1" in command("start-from", "--model", tmp_path / "model")
    backend.annotate([unmark("We flew to {P Rome} last week.")])
    backend.train()
    (prediction,) = backend.predict(["The Bank of Oslo opened today."])
    assert (prediction["model_version"], suggested(prediction)) == (
        "v2",
        {("Bank of Oslo", "Organisation"), ("Oslo", "Place")},
    )


def test_known_phrases_are_suggested_and_a_bad_list_is_named(backend, command, tmp_path):
    backend.post("/setup", messages.setup())
    path = tmp_path / "phrases.tsv"
    path.write_text("Cape Town\tPlace\r\n\r\nUN\tOrganisation\r\n", encoding="utf-16")
    command("start-from", "--phrases", path)
    for content, cause in (("UN\tOrg", "no label 'Org'"), ("UN\tPlace\nUN,Place", "line 2: write a phrase, a tab")):
        path.write_text(content)
        with pytest.raises(PyramidError, match=cause):
            command("start-from", "--phrases", path)
    assert suggested(backend.predict(["UN in Cape Town"])[0]) == {("UN", "Organisation"), ("Cape Town", "Place")}


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
@pytest.mark.usefixtures("briefly")
def test_task_leaves_the_database_the_cache_and_the_memory(trained, command, how):
    def traces():
        files = [path for path in trained.settings.data_dir.rglob("*") if path.is_file()]
        return any(b"Zanzibarian" in path.read_bytes() for path in files), len(
            list(trained.settings.cache.folder.glob("??/*"))
        )

    _, entries = traces()
    trained.annotate([SECRET], first=99)
    trained.train()
    assert traces() == (True, entries + 1)
    if how == "deleted":
        trained.send(event("TASKS_DELETED", tasks=[{"id": 99}]))
        trained.work()
    else:
        assert "Deleted v2 " in command("forget", "--task", 99)
    trained.annotate([SECRET], first=99, at=5)
    assert traces() == (False, entries)


def test_whole_project_is_forgotten_and_another_is_not(trained, command):
    trained.annotate([replace(SECRET, text=SECRET.text.upper())], project=2)
    with pytest.raises(PyramidError, match="either --task N or --all"):
        command("forget")
    assert "Deleted v1 " in command("forget", "--all")
    assert [(each["project"], each["annotations"]) for each in trained.http.get("/api/projects").json] == [(key(2), 1)]
    assert [*trained.settings.data_dir.glob("models/*"), *trained.settings.cache.folder.glob("??/*")] == []
    assert b"Council" not in b"".join(path.read_bytes() for path in trained.settings.data_dir.glob("pyramid.sqlite3*"))


@pytest.mark.long
def test_simulate_gives_both_curves_a_table_and_a_plot(preset_file, brief_preset_file, tmp_path):
    documents = corpus.many(70)
    pool, test = (
        corpus.write_jsonl(tmp_path / name, part) for name, part in (("pool", documents[:50]), ("test", documents[50:]))
    )
    flags = ["simulate", pool, "--test", test, "--preset", preset_file, "--rounds", 2, "--step", 10]
    curves = json.loads(invoke(*flags, "--json").stdout)
    assert curves["ranked"][0] == curves["random"][0] and curves["ranked"][1] != curves["random"][1]
    for first, second in curves.values():
        assert first["words"] < second["words"] and first["spans"] < second["spans"] and second["f1"] > 0.6
    briefly = "--preset", brief_preset_file, "--rounds", 1
    assert "Ranked order" in invoke(*flags, *briefly, "--plot", tmp_path / "plot.png").stdout
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_control_characters_do_not_reach_the_terminal(backend):
    config = CONFIG.replace("Event", "E\x9b2J\u202e")
    body = messages.annotated(1, Document("\x9b", (Span(0, 1, "E\x9b2J\u202e"),)), config=config)
    backend.send(body | {"project": body["project"] | {"title": "\x1b]0;x\x07\n"}})
    backend.set_options(config, **{"\x1b[2J": 1})
    for command in (["status"], ["status", "--json"], ["export", "--project", 1]):
        shown = invoke(*command, "--data-dir", backend.settings.data_dir).output
        assert not set(shown) & set("\x1b\x07\x9b")
    assert (
        "\\x1b]0;x\\x07\\n" in invoke("status", "--data-dir", backend.settings.data_dir, env={"COLUMNS": "200"}).stdout
    )


@pytest.mark.usefixtures("briefly")
def test_card_says_what_is_not_known_of_an_imported_model_and_its_heirs(trained, tagger, tmp_path):
    def card(version):
        invoke("export", *where, "--version", version, "--out", tmp_path / version)
        return (tmp_path / version / "README.md").read_text()

    where = "--project", 1, "--data-dir", trained.settings.data_dir
    tagger.save(tmp_path / "given")
    invoke("start-from", *where, "--model", tmp_path / "given")
    trained.train()
    assert "not known" not in card("v1")
    assert "what it was trained on is not known" in (imported := card("v2")) and "spans in" not in imported
    assert "continues an imported model, and what that was trained on is not known" in card("v3")
