import pytest

from pyramid_ner.model.errors import DamagedError
from pyramid_ner.model.linking import ranker
from pyramid_ner.model.linking.candidates import FEATURES
from pyramid_ner.model.linking.linker import Linker, Mention
from pyramid_ner.model.linking.vocabulary import Concept, Vocabulary
from pyramid_ner.model.text import Span

CONCEPTS = [
    Concept("HEART", "Heart attack", ("Myocardial infarction",), ("7",)),
    Concept("PANIC", "Panic attack"),
    Concept("VALVE", "Mitral insufficiency", ("MI",)),
    Concept("D1", "Diabetes mellitus, type 1"),
    Concept("D2", "Diabetes mellitus, type 2"),
    Concept("COLD1", "Common cold", ("cold",)),
    Concept("COLD2", "Cold exposure", ("cold",)),
    Concept("FLU", "流行性感冒"),
    Concept("PLUS", "++"),
]


@pytest.fixture(scope="module")
def linker():
    return Linker(Vocabulary.build(CONCEPTS))


def mention(phrase, concept="", label="Disease", before="She had "):
    return Mention(f"{before}{phrase}.", Span(len(before), len(before) + len(phrase), label), concept)


def ranked(linker, phrase, **others):
    text, span, _ = mention(phrase, **others)
    return linker.link(text, [span])[0]


def suggested(linker, phrase, **others):
    return next((each.id for each in ranked(linker, phrase, **others) if each.chance > 0.5), None)


def after(linker, phrase, *tasks):
    """Each task is the concepts that it gave the phrase."""
    return linker.learned({key: [mention(phrase, each) for each in task.split()] for key, task in enumerate(tasks)})


@pytest.mark.parametrize(
    ("phrase", "id"),
    [
        ("HEART-ATTACK", "HEART"),
        ("heart attacks", "HEART"),
        ("acute myocardial infarction", "HEART"),
        ("myocardial infraction", "HEART"),
        ("panic atack", "PANIC"),
        ("Diabetes mellitus, type 3", None),
        ("type 2 diabetes", "D2"),
        ("MI", "VALVE"),
        ("流行性感冒", "FLU"),
        ("++", "PLUS"),
        ("a heartfelt letter", None),
        ("?", None),
        (" ", None),
    ],
)
def test_span_gets_the_concept_that_is_spelled_like_it_or_none(linker, phrase, id):
    assert suggested(linker, phrase) == id


def test_candidates_are_named_and_ordered_and_share_one_chance(linker):
    found = ranked(linker, "cold")
    assert {each.name for each in found[:2]} == {"Common cold", "Cold exposure"}
    assert 0.1 < found[1].chance <= found[0].chance < sum(each.chance for each in found) <= 1


def test_texts_own_abbreviation_wins_over_the_vocabulary_and_other_texts(linker):
    defined = {"before": "A myocardial infarction (MI) is grave. She had "}
    assert suggested(linker, "MI", **defined) == "HEART"
    assert suggested(after(linker, "MI", "VALVE", "VALVE"), "MI", **defined) == "HEART"
    taught = linker.learned({1: [mention("MI", "PANIC", **defined)]})
    assert suggested(taught, "MI") == suggested(taught, "myocardial infarction") == "PANIC"


@pytest.mark.parametrize(
    ("tasks", "id"),
    [
        (["PANIC"], "PANIC"),
        (["HEART"] * 9 + ["PANIC"], "PANIC"),
        (["PANIC", "7"], "HEART"),
        (["PANIC HEART HEART"], "PANIC"),
        (["HEART", "PANIC", "HEART PANIC PANIC"], "HEART"),
        (["PANIC", "unlisted"], "PANIC"),
    ],
)
def test_latest_correction_is_suggested(linker, tasks, id):
    assert suggested(after(linker, "heart attack", *tasks), "Heart Attack") == id


def test_half_of_an_emoji_is_linked_as_any_sign_is(linker):
    assert suggested(linker, "\ud83d") is None
    assert suggested(after(linker, "\ud83d", "HEART"), "\ud83d") == "HEART"


def test_phrase_keeps_a_concept_for_each_label(linker):
    taught = linker.learned({1: [mention("cold", "COLD1")], 2: [mention("cold", "COLD2", "Weather")]})
    labels = "Disease", "Weather", "Other"
    assert [suggested(taught, "cold", label=label) for label in labels] == ["COLD1", "COLD2", "COLD2"]


def test_annotated_phrase_also_teaches_its_variants(linker):
    assert suggested(linker, "coronary events") is None
    assert suggested(after(linker, "coronary event", "HEART"), "coronary events") == "HEART"


def test_changed_task_replaces_its_links_and_leaves_the_earlier_linker_alone(linker):
    taught = after(linker, "seizure", "HEART", "PANIC")
    changed = taught.learned({0: [mention("seizure", "VALVE")]})
    assert (suggested(changed, "seizure"), suggested(taught, "seizure")) == ("VALVE", "PANIC")
    assert ranked(changed, "seizure") == ranked(after(linker, "seizure", "PANIC", "VALVE"), "seizure")
    assert ranked(changed.learned({0: [], 1: []}), "seizure") == ranked(linker, "seizure")


def test_typed_ids_are_the_vocabulary_where_there_is_none():
    assert ranked(Linker(None), "gout") == []
    bare = [mention(phrase, "G") for phrase in ("podagra", "gout", "gout")]
    linker = Linker(None).learned({1: [mention("MI", "Heart attack [X1]"), mention("type 1 diabetes", "D1"), *bare]})
    assert ranked(linker, "podagra")[0][:2] == ("G", "gout")
    assert ranked(linker, "MI")[0][:2] == ("X1", "Heart attack")
    assert suggested(linker, "heart attack") == "X1"
    assert suggested(linker, "stroke") is None
    assert ranked(linker, "type 2 diabetes")[0].chance < ranked(linker, "type 1 diabetics")[0].chance


def test_typed_name_overrules_no_correction():
    linker = after(Linker(None), "gout", "G2").learned({"later": [mention("podagra", "Gout [G1]")]})
    assert suggested(linker, "gout") == "G2"


@pytest.mark.parametrize("is_listed", [True, False])
def test_folder_gives_the_same_chances_and_spells_out_no_annotated_phrase(linker, is_listed, tmp_path):
    typed = {"zorbitis": "HEART", "quaxosis": "Quaxosis [PANIC]", "blip": "Leaky valve [VALVE]"}
    taught = (linker if is_listed else Linker(None)).learned({1: [mention(*each) for each in typed.items()]})
    taught.save(tmp_path)
    loaded = Linker.load(tmp_path)
    for phrase in (*typed, "quaxoses"):
        assert [each[::2] for each in ranked(loaded, phrase)] == [each[::2] for each in ranked(taught, phrase)]
    assert ranked(loaded, "blip")[0].name == ("Mitral insufficiency" if is_listed else "Leaky valve")
    saved = b"".join(path.read_bytes() for path in tmp_path.rglob("*.*")).lower()
    assert not [phrase for phrase in typed if phrase.encode() in saved]


def test_loaded_linker_replaces_a_task_that_has_a_name(linker, tmp_path):
    linker.learned({"first": [mention("gout", "HEART")]}).save(tmp_path)
    assert suggested(Linker.load(tmp_path).learned({"first": []}), "gout") is None


def test_folder_without_links_is_damaged(tmp_path):
    with pytest.raises(DamagedError):
        Linker.load(tmp_path)


def test_shipped_weights_are_those_of_todays_features():
    assert ranker.shipped(ranker.TYPED).keys() < ranker.shipped(ranker.LISTED).keys() == FEATURES.keys()


def test_concept_that_was_taken_away_is_saved_and_holds_only_for_those_words_and_that_label(linker, tmp_path):
    linker.learned({1: [mention("heart attack", None)]}).save(tmp_path)
    loaded = Linker.load(tmp_path)
    assert suggested(loaded, "Heart attack") is None and ranked(loaded, "heart attack")[0].id == "HEART"
    assert ranked(loaded, "heart attack", label="Other") == ranked(linker, "heart attack")
    assert ranked(loaded, "heart attacks") == ranked(linker, "heart attacks")
