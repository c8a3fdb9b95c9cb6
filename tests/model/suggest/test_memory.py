import pytest

from demo.project import unmark
from pyramid_ner.model.learning.documents import Lesson
from pyramid_ner.model.suggest.combine import Policy, suggest, tune
from pyramid_ner.model.suggest.memory import Memory
from pyramid_ner.model.suggest.recommender import remember
from pyramid_ner.model.text.spans import Document, Span
from tests.corpus import phrases

MARKED, UNMARKED = "We saw {P Rome}.", "We saw Rome."
ROME = {("Rome", "Place")}


def shown(lines, text, found=None, learned=False, known=None, **policy):
    lessons = [Lesson(str(n), unmark(line) if isinstance(line, str) else line) for n, line in enumerate(lines)]
    memory = remember(lessons, {each.key: each.digest for each in lessons if learned}, known)
    return phrases(text, suggest(text, found, memory, Policy(**policy)))


def test_one_annotation_is_enough_nested_phrases_included():
    lines = ["The {O Bank of {P Rome}} opened."]
    assert shown(lines, "I like the Bank  of\nRome") == {("Bank  of\nRome", "Organisation"), *ROME}
    assert shown(lines, "Rome is old") == ROME


@pytest.mark.parametrize("text", ["Romeo", "Jerome", "rome", "Rome2", ""])
def test_only_whole_words_match(text):
    assert shown([MARKED], text) == set()


def test_part_of_a_word_matches_where_it_was_marked_as_one():
    assert shown(["take {P 50}mg"], "and 50ml") == {("50", "Place")}
    assert shown(["我在{P 北京}住"], "他去北京了") == {("北京", "Place")}


def test_phrase_that_people_keep_deleting_is_dropped():
    assert shown([MARKED] * 30 + [UNMARKED], "Rome") == ROME
    assert shown([MARKED] * 30 + [UNMARKED] * 2, "Rome") == set()
    assert shown([MARKED, UNMARKED], "Rome") == set()


def test_phrase_left_unmarked_inside_a_longer_span_still_counts_alone():
    lines = [MARKED, *["The {O Rome Council} met."] * 5]
    assert shown(lines, "Rome") == ROME
    assert shown(lines, "the Rome Council") == {("Rome Council", "Organisation")}


def test_text_from_before_a_label_existed_says_nothing_against_it():
    assert shown([MARKED, *[Document(UNMARKED, (), frozenset({"Place"}))] * 5], "Rome") == ROME


@pytest.mark.parametrize(
    ("line", "expected"), [(UNMARKED, set()), ("We saw {E Rome}.", {("Rome", "Event")})], ids=["deleted", "relabelled"]
)
def test_correction_overrules_a_sure_model_until_the_model_has_learned_it(line, expected):
    sure = [Span(0, 4, "Place", 0.99)]
    assert shown([line], "Rome", sure, memory_weight=0) == expected
    assert shown([line], "Rome", sure, learned=True, memory_weight=0) == ROME


def test_fresh_addition_shows_though_the_model_sees_nothing():
    assert shown([MARKED], "Rome", []) == ROME


def test_known_phrases_count_until_annotators_say_otherwise():
    known = {"Rome": ["Place"]}
    assert shown([], "Rome", known=known) == shown([], "Rome", [], known=known) == ROME
    assert shown([UNMARKED], "Rome", known=known) == set()


def test_threshold_is_tuned_for_edits_for_each_label_with_enough_spans():
    document = unmark("{P a} b {O c} d")
    found = [Span(0, 1, "Place", 0.9), Span(2, 3, "Place", 0.7), Span(4, 5, "Organisation", 0.42)]
    policy = tune([document] * 200, [found] * 200, Memory(), Policy())
    assert suggest(document.text, found, Memory(), policy) == list(document.spans)
    assert tune([document] * 99, [found] * 99, Memory(), Policy()) == Policy()


@pytest.mark.parametrize(("line", "weight"), [("{P Rome}", 1), ("Rome {P Oslo}", 0)])
def test_memory_is_kept_only_where_it_helps(line, weight):
    memory, found = Memory([unmark(MARKED)] * (1 if weight else 9)), [Span(0, 4, "Place", 0.25)]
    assert tune([unmark(line)] * 200, [found] * 200, memory, Policy()).memory_weight == weight
