import pytest

from benchmarks.cells import Cell
from pyramid_ner.model.presets import load_preset, presets_in


@pytest.mark.parametrize("name", presets_in())
def test_cell_measures_a_preset_as_it_is_shipped(name):
    assert Cell(name, "genia").preset() == load_preset(name)


def test_cell_may_run_fewer_of_the_encoders_layers():
    assert Cell("accurate", "genia", layers=3).preset().encoder_layers == 3
