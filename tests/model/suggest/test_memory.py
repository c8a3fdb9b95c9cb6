import re
from types import SimpleNamespace

import pytest

from demo.project import unmark
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.learning.version import Lineage, Version
from pyramid_ner.model.scoring.calibration import Calibration
from pyramid_ner.model.scoring.decoder import Decoder
from pyramid_ner.model.scoring.fitting import Row, Rows
from pyramid_ner.model.scoring.nesting import Nesting
from pyramid_ner.model.suggest.memory import PhraseMemory
from pyramid_ner.model.suggest.phrase_list import PhraseList
from pyramid_ner.model.suggest.recommender import Recommender
from pyramid_ner.model.text.spans import Document, Span
from tests.corpus import for_training, many, phrases, with_random_labels

MARKED, UNMARKED = "We saw {P Rome}.", "We saw Rome."
ROME = {("Rome", "Place")}


def shown(lines, text, found=None, learned=False, known=None, rows=None, cuts=None):
    """`found` are a model's spans, if there is to be one."""
    documents = for_training(unmark(line) if isinstance(line, str) else line for line in lines)
    description = SimpleNamespace(weights_sha256="", crossing=False)
    parts = {"description": description, "preset": SimpleNamespace(nesting="as-seen"), "nesting": Nesting()}
    parts |= {"calibration": Calibration.expected(10**6), "details": lambda *_: [[]]}
    tagger = SimpleNamespace(cache=None, cuts=cuts, renamed=lambda _: tagger, **parts)
    lineage = Lineage(learned={each.key: each.digest for each in documents if learned})
    builder, version = RecommenderBuilder([PhraseList(known)] if known else []), Version(tagger, lineage)
    recommender = builder.build(
        None if found is None else version, reversed(documents), rows={"1": rows} if rows else {}
    )
    return phrases(text, recommender.annotate([text], [found])[0].shown.spans)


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


def test_phrase_left_unmarked_inside_a_longer_span_still_counts_alone():
    lines = [MARKED, *["The {O Rome Council} met."] * 5]
    assert shown(lines, "Rome") == ROME
    assert shown(lines, "the Rome Council") == {("Rome Council", "Organisation")}


def test_text_from_before_a_label_existed_says_nothing_against_it():
    assert shown([MARKED, *[Document(UNMARKED, (), frozenset({"Place"}))] * 5], "Rome") == ROME


CORRECTIONS = {
    "two deletions": ([MARKED] * 9 + [UNMARKED] * 2, [Span(0, 4, "Place", 1.0)], set()),
    "the only sighting": ([UNMARKED], [Span(0, 4, "Place", 1.0)], set()),
    "one relabelling": ([MARKED] * 9 + ["We saw {E Rome}."], [Span(0, 4, "Place", 1.0)], {("Rome", "Event")}),
    "one mark": ([UNMARKED] * 9 + [MARKED], [], ROME),
}


@pytest.mark.parametrize(("lines", "found", "expected"), CORRECTIONS.values(), ids=CORRECTIONS)
def test_correction_shows_at_once_whatever_the_model_and_the_projects_rows_say(lines, found, expected):
    contrary = [Row({"just_marked": 1, "marked": 0.5}, False), Row({"just_unmarked": 1, "unmarked": 0.5}, True)] * 500
    assert shown(lines, "Rome", found) == shown(lines, "Rome", found, rows=Rows(contrary)) == expected


@pytest.mark.parametrize(("lines", "found", "expected"), CORRECTIONS.values(), ids=CORRECTIONS)
def test_sure_model_that_has_learned_a_correction_is_believed_again(lines, found, expected):
    assert phrases("Rome", found) <= shown(lines, "Rome", found, learned=True) != expected


def test_known_phrases_count_until_annotators_say_otherwise():
    known = {"Rome": ["Place"]}
    assert shown([], "Rome", known=known) == ROME
    assert shown([UNMARKED], "Rome", known=known) == set()


def test_known_phrase_is_not_found_inside_a_word():
    assert shown([], "50 and 50mg", known={"50": ["Dose"]}) == {("50", "Dose")}
    assert shown([], "50mg", known={"50": ["Dose"]}) == set()


def test_any_source_adds_its_spans_and_annotators_overrule_it():
    class Capitals:
        name = "capitals"

        def find(self, texts, progress):
            return [[Span(*each.span(), "Place", 0.9) for each in re.finditer(r"[A-Z]\w+", text)] for text in texts]

    recommender = Recommender(None, [Capitals()], PhraseMemory([unmark(UNMARKED)], {0}))
    assert recommender.suggest(["to Oslo", "to Rome"]) == [[Span(3, 7, "Place")], []]


def test_relabelling_is_followed_at_once_also_before_the_first_model():
    assert shown([MARKED] * 5 + ["We saw {E Rome}."], "Rome") == {("Rome", "Event")}


def test_memory_that_is_carried_on_equals_a_new_one_and_leaves_the_old_one_as_it_was():
    documents = many(40) + with_random_labels(many(40, 1)) + [unmark(each.text) for each in many(20, 2)]

    def suggestions(memory):
        found = Recommender(None, [], memory, decoder=Decoder(threshold=0.01)).suggest([e.text for e in documents[::7]])
        return [[(span, span.score) for span in spans] for spans in found]

    first = memory = PhraseMemory(documents[:30])
    before = suggestions(first)
    for start in range(0, 71, 10):
        window = [each for index, each in enumerate(documents[start : start + 30]) if index != start % 7]
        memory = PhraseMemory(window, previous=memory)
        assert suggestions(memory) == suggestions(PhraseMemory(window))
    assert suggestions(first) == before != suggestions(memory)


@pytest.mark.parametrize(
    ("text", "wanted"), [("부산에서 서울", {"부산", "서울"}), ("서울은", {"서울"}), ("부산물 대서울", set())]
)
def test_phrase_is_found_before_any_known_particle_but_not_inside_other_words(text, wanted):
    assert {phrase for phrase, _ in shown(["{P 서울}에서 {P 부산}은"], text)} == wanted


def test_phrase_with_an_ending_is_remembered_whatever_its_length_and_can_be_unmarked():
    name = "Türkiye Büyük Millet Meclisi"
    lines = ["{P Ankara}da", "{P Bursa}ya", f"{{O {name}}}nde"]
    assert shown(lines, f"{name} Bursada Ankara2") == {(name, "Organisation"), ("Bursa", "Place")}
    assert shown([*lines, "Bursaya", "Bursa"], "Bursada") == set()
    assert shown(lines[:2], "Ankarada") == set()  # these may be slips of the mouse


def test_memory_begins_and_stops_reading_letters_as_its_documents_change():
    documents, memory, found = [*map(unmark, ["{P 서울}", "{P 부산}에", "{P 대구}는"])], None, []
    for count in (1, 2, 3, 2, 1):
        memory = PhraseMemory(documents[:count], range(count), memory)
        found.append([span.start for span in Recommender(memory=memory).suggest(["서울 서울에 서울는"])[0]])
    assert found == [[0], [0, 3], [0, 3, 7], [0, 3], [0]]


def test_span_inside_a_word_from_a_model_with_cuts_is_kept_by_an_empty_memory():
    assert shown([], "서울에서", [Span(0, 2, "Place", 0.9)], cuts=True) == {("서울", "Place")}
