import pytest

from pyramid_ner.model.errors import DamagedError, PyramidError
from pyramid_ner.model.linking import vocabulary
from pyramid_ner.model.linking.vocabulary import Concept, Vocabulary

CONCEPTS = [
    Concept("X1", "Heart attack", ("MI", "Attack", "Crohn's heart"), ("OMIM:7", "X2")),
    Concept("X2", "Attack", ("MI",)),
    Concept("x2", "Kinase [NAD]"),
    Concept("a[1]", "Straße"),
]


@pytest.mark.parametrize(
    ("typed", "id"),
    [
        (" x1 ", "X1"),
        ("X2", "X2"),
        ("x2", "x2"),
        ("omim:7", "X1"),
        ("Anything [X1]", "X1"),
        ("Attack [ OMIM:7 ]", "X1"),
        ("[X1]", "X1"),
        ("IL[X1]", None),
        ("HEART  attack", "X1"),
        ("Crohn’s heart", "X1"),
        ("attack", "X2"),
        ("kinase [NAD]", "x2"),
        ("Kinase [NAD] [x2]", "x2"),
        ("Straße [a[1]]", "a[1]"),
        ("STRASSE", "a[1]"),
        ("MI", None),
        ("Heart attack [X9]", None),
        ("", None),
    ],
)
def test_what_was_typed_resolves_to_one_concept_or_none(typed, id):
    assert getattr(Vocabulary.build(CONCEPTS).resolve(typed), "id", None) == id


def test_vocabulary_is_the_same_after_saving_even_over_its_own_folder(tmp_path):
    (built := Vocabulary.build(CONCEPTS)).save(tmp_path)
    Vocabulary.load(tmp_path).save(tmp_path)
    loaded = Vocabulary.load(tmp_path)
    assert (list(loaded), len(loaded), loaded.get("OMIM:7")) == (CONCEPTS, 4, CONCEPTS[0])
    assert loaded.fingerprint == built.fingerprint != Vocabulary.build(CONCEPTS[1:]).fingerprint


def test_cut_file_is_reported_as_damage(tmp_path):
    Vocabulary.build(CONCEPTS).save(tmp_path)
    (tmp_path / "names.npy").write_bytes((tmp_path / "names.npy").read_bytes()[:-8])
    with pytest.raises(DamagedError, match="is damaged"):
        Vocabulary.load(tmp_path)


def test_too_many_names_or_an_id_that_is_given_twice_is_refused(monkeypatch):
    with pytest.raises(PyramidError, match="two concepts have the id 'X1'"):
        Vocabulary.build([*CONCEPTS, Concept("X1", "Gout")])
    monkeypatch.setattr(vocabulary, "MAX_NAMES", 7)
    with pytest.raises(PyramidError, match="up to 7 names, and this one has 8"):
        Vocabulary.build(CONCEPTS)
