import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.model.text import Document
from pyramid_ner.pages.screens import phrases
from tests import messages
from tests.messages import annotated


def rows(lead, table):
    return [
        [" ".join(cell.text().split()) for cell in row.css("th, td")]
        for row in lead.page.css(f"[aria-label='{table}'] tbody tr")
    ]


def test_search_lists_whole_words_and_a_decision_is_previewed_made_and_undone(lead):
    lead.backend.annotate(map(unmark, ["To {P Rome}, or Rome", "Romeo in rome", "The {O Bank of Rome}"]))
    lead.open("phrases").press("Search", q=" Rome ")
    assert [(row[0], row[2]) for row in rows(lead, "In annotated tasks")] == [
        ("Task 1", "Place"),
        ("Task 1", "Not marked"),
        ("Task 3", "Not marked"),
    ]
    assert "open tasks are not searched" in lead.text
    before = lead.backend.documents()
    assert rows(lead.press("Preview", as_="label:Place"), "Changes") == [
        ["Task 1", "To Rome, or Rome", "Not marked", "Place"]
    ]
    assert lead.backend.documents() == before
    assert "“Rome” is always Place" in lead.press("Decide").text and lead.backend.documents() != before
    assert "Nothing has been decided" in lead.press("Undo").text and lead.backend.documents() == before


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("Zürich", "Zu\u0308rich"),
        ("Москва", "Москва"),
        ("O'Hara", "O’Hara"),
        ("Zurich", "Zu\xadrich"),
        ("5%_", "5%_"),
        ('"', '"'),
    ],
)
def test_phrase_is_found_however_it_was_typeset(lead, typed, written):
    lead.backend.annotate([Document(f"In {written} now"), Document("Nothing")])
    assert [row[0] for row in rows(lead.open("phrases", q=typed), "In annotated tasks")] == ["Task 1"]


def test_phrase_is_found_across_the_markup_of_a_page(lead):
    config = CONFIG.replace("<Text ", "<HyperText ")
    lead.backend.post("/setup", messages.setup(config=config))
    lead.backend.send(annotated(1, Document("<p>H<sub>2</sub>O caf&eacute;</p>"), config=config))
    assert len(rows(lead.open("phrases", q="H2O café"), "In annotated tasks")) == 1


def test_long_lists_go_on_where_they_ended_and_open_tasks_show_their_suggestions(with_token, studio, monkeypatch):
    monkeypatch.setattr(phrases, "_ANNOTATED", 2)
    (lead := with_token).backend.send(*(studio.annotate(unmark(f"To {{P Rome}} {at}")) for at in range(3)))
    studio.add("From Rome")
    studio.add("From Romeo")
    assert len(rows(lead.open("phrases", q="Rome"), "In annotated tasks")) == 2
    assert [(row[0], row[2]) for row in rows(lead, "In open tasks")] == [("Task 4", "Place")]
    assert [row[0] for row in rows(lead.follow("Search on"), "In annotated tasks")] == ["Task 3"]


def test_phrases_worth_deciding_are_found_by_a_worker(with_token, studio):
    (lead := with_token).backend.send(*map(studio.annotate, map(unmark, ["To {P Rome}", "In Rome", "At {P Rome}"])))
    for at in range(3):
        studio.add(f"From Rome {at}")
    lead.open("phrases").press("Find them")
    lead.backend.work()
    assert [row[0] for row in rows(lead.open("phrases"), "Phrases worth deciding")] == ["Rome"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"q": "a " * 200}, "at most 96 words"),
        ({"q": "\0"}, "at least one word"),
        ({"q": "a", "as": "label:x"}, "no label 'x'"),
    ],
)
def test_bad_search_is_refused_with_its_cause(lead, query, cause):
    assert cause in lead.open("phrases", **query).text


def test_decision_sent_twice_is_one_unless_something_has_changed_between(lead):
    shown = lead.open("phrases", q="Rome", **{"as": "never"}).page
    lead.press("Decide").page = shown
    assert len(rows(lead.press("Decide"), "Decisions")) == 1
    lead.backend.annotate([unmark("To {P Rome}")])
    lead.page = shown
    assert len(rows(lead.press("Decide"), "Decisions")) == 2


def test_backticks_in_a_phrase_stay_text(lead):
    assert (
        "Undone: “`ls` -l”" in lead.open("phrases", q="`ls` -l", **{"as": "never"}).press("Decide").press("Undo").text
    )
