import pytest

from pyramid_ner.model import PyramidError
from pyramid_ner.model.presets import load_preset


def test_preset_takes_what_it_leaves_out_from_the_default():
    default, fast = load_preset("default"), load_preset("fast")
    assert fast.encoders != default.encoders
    assert fast.model_copy(update={"encoders": default.encoders}) == default


def test_encoder_folder_is_relative_to_the_preset(preset_file):
    assert load_preset(str(preset_file)).encoders == [str(preset_file.resolve().with_name("encoder"))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dpeth = 3", "dpeth: no such setting"),
        ("depth = 0", "depth: .* greater than or equal to 1"),
        ("heads = 7", "multiple of heads"),
        ("encoders = []", "one of encoders, flair, word_vectors and character_width"),
        ('base = "mine.toml"', "is its own base"),
        ("depth =", "not valid TOML"),
    ],
)
def test_bad_preset_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(PyramidError, match=message):
        load_preset(str(tmp_path / "mine.toml"))


def test_unknown_preset_lists_the_built_in_ones():
    with pytest.raises(PyramidError, match="default, fast, multilingual"):
        load_preset("nope")


def test_preset_builds_on_its_base(tmp_path):
    (tmp_path / "mine.toml").write_text('base = "pyramid-full"\nlayer_norm = false')
    mine = load_preset(str(tmp_path / "mine.toml"))
    assert (mine.layer_norm, mine.decoder, mine.optimiser) == (False, "full", "sgd")


@pytest.mark.parametrize("name", ["pyramid-basic", "pyramid-full", "adjacent-attention"])
def test_papers_presets_hold_their_recipe(name):
    recipe = {"optimiser": "sgd", "learning_rate": 0.01, "schedule": "inverse-time", "decay_rate": 0.05}
    recipe |= {"batch_size": 64, "batch_unit": "windows", "depth": 16, "character_width": 60, "threshold": "argmax"}
    assert recipe.items() <= load_preset(name).model_dump().items()
