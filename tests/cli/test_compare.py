import json
import random
import re

import pytest

from pyramid_ner.cli.compare_command import Entrant, _advice
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.review.contest import Contest, Standing, compared
from pyramid_ner.model.review.cross_validation import in_folds
from pyramid_ner.model.text import Document, Span
from tests import corpus, messages
from tests.commands import invoke, refused


@pytest.fixture
def file(tmp_path):
    return corpus.write_jsonl(tmp_path / "train.jsonl", corpus.many(45))


@pytest.fixture
def quick(tmp_path, preset_file):
    (path := tmp_path / "quick.toml").write_text(f'base = "{preset_file}"\nsteps = 40\n')
    return path


def test_names_the_better_preset_and_says_how_to_take_it(file, quick, tmp_path):
    (poor := tmp_path / "poor.toml").write_text(f'base = "{quick}"\nsteps = 1\nmin_epochs = 1\n')
    found = json.loads(invoke("compare", file, "--preset", poor, "--preset", quick, "--json").stdout)
    worse, better = found["models"]
    assert found["best"] == better["name"] == str(quick)
    assert worse["clearly_worse"] and not better["clearly_worse"] and better["seconds_per_text"] > 0
    low, high = worse["difference_interval"]
    assert low < worse["difference"] == pytest.approx(worse["f1"] - better["f1"]) and worse["difference"] < high < 0
    assert "clearly the best" in found["advice"][0] and found["advice"][1].endswith(f"--preset {quick}.")


def test_cannot_tell_two_copies_apart_in_a_project(backend, quick):
    (folder := backend.settings.data_dir / "presets").mkdir()
    for name in ("one", "other"):
        (folder / f"{name}.toml").write_text(quick.read_text().replace("40", "25"))
    backend.annotate(corpus.many(45))
    flags = "--project", messages.key(), "--data-dir", backend.settings.data_dir
    told = invoke("compare", *flags, "--preset", "one", "--preset", "other").stdout
    assert "cannot tell one apart from other" in told and '"preset": "one" in the extra params' in told
    assert not backend.settings.cache.folder.exists()  # which `forget` would have to know of


def test_says_that_an_imported_model_keeps_its_preset(backend, quick, model_folder, briefly):
    backend.annotate(corpus.many(45))
    flags = "--project", messages.key(), "--data-dir", backend.settings.data_dir
    invoke("start-from", *flags, "--model", model_folder)
    assert "only after `rollback --to v0`" in invoke("compare", *flags, "--preset", quick, "--preset", quick).stderr


def test_advice_for_an_encoder_gives_a_preset_with_it(file, preset, quick, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pyramid_ner.cli.compare_command.load_preset", lambda _: preset.model_copy(update={"steps": 25})
    )
    monkeypatch.chdir(preset.encoders[0])
    told = invoke("compare", file, "--encoder", ".", "--encoder", ".").stdout
    (tmp_path / "best.toml").write_text(re.search(r"write `(.*?)`", told)[1])
    assert load_preset(str(tmp_path / "best.toml")).encoders == preset.encoders


def test_advice_tells_the_clearly_worse_from_the_close_and_names_a_faster_one(preset):
    standings = {
        "large": Standing(0.7, 0, (0, 0), 1),
        "small": Standing(0.69, -0.01, (-0.03, 0.01), 0.25),
        "poor": Standing(0.6, -0.1, (-0.13, -0.07), 0.1),
    }
    assert _advice([Entrant(name, preset, "do so") for name in standings], Contest([*standings.values()], 0, 200)) == [
        "These 200 texts cannot tell large apart from small.",
        "poor is clearly worse.",
        "small takes 25% of the time, and its F1 may be up to 0.030 lower.",
        "None did better than large. To take it, do so.",
    ]


@pytest.mark.parametrize(("other", "warns"), [("fast", True), ("multilingual", False)])
def test_warns_if_none_of_those_named_knows_the_language(other, warns, tmp_path, monkeypatch):
    tie = Contest([Standing(0.5, 0, (0, 0), 1)] * 2, 0, 1)
    monkeypatch.setattr("pyramid_ner.model.review.contest.hold_contest", lambda *_: tie)
    file = corpus.write_jsonl(tmp_path / "de.jsonl", [Document("Wir sind nach Köln geflogen.", (Span(14, 18, "P"),))])
    assert ("knows only English" in invoke("compare", file, "--preset", "default", "--preset", other).stderr) == warns


def test_bad_input_is_refused_before_any_training(file, quick, tmp_path, monkeypatch):
    monkeypatch.delattr("pyramid_ner.model.training.train")
    both, few = ("--preset", quick) * 2, corpus.write_jsonl(tmp_path / "few.jsonl", corpus.many(2))
    assert "either files or --project" in refused("compare", *both)
    assert "at least two" in refused("compare", file, "--preset", quick)
    assert "no preset 'best'" in refused("compare", file, *both, "--preset", "best")
    assert "does not exist" in refused("compare", file, *both, "--encoder", tmp_path / "absent")
    assert "./absent does not exist" in refused("compare", file, *both, "--encoder", "./absent")
    assert re.search(r"too few annotations.* not \d+ in 2\b", refused("compare", few, *both))
    assert "only for files" in refused("compare", "--project", 1, *both, "--cache", tmp_path)


def test_difference_is_paired_and_a_second_division_counts_as_no_new_text():
    documents = [Document(f"a {number}", (Span(0, 1, "A"),)) for number in range(200)]

    def finding(texts):
        return [each.spans if number in texts else () for number, each in enumerate(documents)]

    ahead, behind, elsewhere = finding(range(100)), finding(range(92)), finding(range(100, 192))
    _, paired, unpaired = compared(documents, [[ahead], [behind], [elsewhere]], [1] * 3).standings
    assert paired.f1 == unpaired.f1 == 2 * 92 / 292 and paired.is_clearly_worse and not unpaired.is_clearly_worse
    twice = compared(documents, [[ahead] * 2, [behind] * 2, [elsewhere] * 2], [1] * 3).standings
    assert twice[1:] == [paired, unpaired]


def test_one_of_many_equal_models_is_seldom_called_clearly_worse():
    documents, rng = [Document(f"a {number}", (Span(0, 1, "A"),)) for number in range(60)], random.Random(0)

    def has_a_loser():
        found = [[[each.spans if rng.random() < 0.6 else () for each in documents]] for _ in range(6)]
        return any(each.is_clearly_worse for each in compared(documents, found, [1] * 6).standings)

    assert sum(has_a_loser() for _ in range(40)) <= 4


def test_each_division_is_even_and_keeps_copies_together():
    documents = [*(Document(f"text {number}") for number in range(30)), Document("text  0")]
    first, second = in_folds(documents), in_folds(documents, 1)
    assert first != second
    for folds in (first, second):
        assert folds[0] == folds[-1] and sorted(folds[:-1]) == [0] * 10 + [1] * 10 + [2] * 10
