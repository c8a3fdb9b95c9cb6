import pytest
from torch.testing import assert_close

from pyramid_ner.model import Span
from pyramid_ner.model.network.forms import Forms, form_rows, shape
from pyramid_ner.model.text.spans import Document
from pyramid_ner.model.training import train


@pytest.mark.parametrize(
    ("word", "expected"),
    [("Kinase", "Aaa"), ("mRNA", "aAA"), ("2026", "00"), ("Москва", "Aaa"), ("北", "a"), ("-", "-")],
)
def test_shape(word, expected):
    assert shape(word) == expected


def test_rows_that_saved_models_depend_on_do_not_change():
    assert form_rows("Kinase") == (6417, 1467, 2032, 3019, 3739, 3119)


def test_words_share_the_rows_of_the_forms_that_they_share():
    def shared(one, other):
        return len(set(form_rows(one)) & set(form_rows(other)))

    assert shared("Kinase", "KINASE") == 4  # in lower case, and the affixes
    assert shared("kinase", "protease") == 2  # the suffix and the shape
    assert shared("kinase", "\ud800") == 0


def test_training_hides_forms_and_keeps_the_mean(preset):
    forms = Forms(preset.model_copy(update={"form_dropout": 0.7}))
    noisy, plain = forms(["kinase"] * 20_000), forms.eval()(["kinase"])[0]
    assert len(noisy.unique(dim=0)) > 30
    assert_close(noisy.mean(0), plain, atol=0.005, rtol=0)


def test_forms_tell_words_apart_that_the_encoder_cannot(preset, tmp_path):
    (tmp_path / "vectors.txt").write_text("other 1 0\nwords 0 1\n")
    preset = preset.model_copy(update={"encoders": [], "word_vectors": str(tmp_path / "vectors.txt")})
    documents = [Document("a kinase", (Span(2, 8, "Protein"),)), Document("a kidney", ())]
    tagger = train(documents, preset).tagger
    assert tagger.predict(each.text for each in documents) == [list(each.spans) for each in documents]
