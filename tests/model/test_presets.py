import pytest

from pyramid_ner.model import PyramidError
from pyramid_ner.model.presets import load_preset


def test_preset_takes_what_it_leaves_out_from_the_default():
    default, fast = load_preset("default"), load_preset("fast")
    assert fast.encoder != default.encoder
    assert fast.model_copy(update={"encoder": default.encoder}) == default


def test_encoder_folder_is_relative_to_the_preset(preset_file):
    assert load_preset(str(preset_file)).encoder == str(preset_file.resolve().with_name("encoder"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dpeth = 3", "dpeth: no such setting"),
        ("depth = 0", "depth: .* greater than or equal to 1"),
        ("heads = 7", "multiple of heads"),
        ("depth =", "not valid TOML"),
    ],
)
def test_bad_preset_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(PyramidError, match=message):
        load_preset(str(tmp_path / "mine.toml"))


def test_unknown_preset_lists_the_built_in_ones():
    with pytest.raises(PyramidError, match="default, fast"):
        load_preset("nope")
