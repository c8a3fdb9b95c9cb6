from benchmarks import results
from pyramid_ner.model.presets import Preset, load_preset


class LaterPreset(Preset):
    added: float = 0


def test_saved_run_outlives_a_new_setting_until_that_is_used(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results.jsonl")
    preset = load_preset("default")
    results.save("cell", preset, {"f1": 0.5})
    assert results.saved("cell", LaterPreset(**vars(preset), added=0.0))["f1"] == 0.5
    assert results.saved("cell", LaterPreset(**vars(preset), added=0.1)) is None
    assert results.saved("cell", preset.model_copy(update={"depth": 3})) is None
