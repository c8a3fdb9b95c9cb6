import pytest

from demo.project import unmark
from pyramid_ner.backend.projects import decisions
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.model import constants
from tests.backend.projects import test_concepts
from tests.messages import annotated, key, setup

SCRIPT = "<img src=x onerror=alert(1)>"


def send(lead, number, line, **fields):
    lead.backend.send(annotated(number, unmark(line), **fields))


def review(lead):
    lead.backend.make_due("review")
    lead.backend.runner.run(key(), JobKind.REVIEW)


def marked(lead):
    return sorted((each.text[s.start : s.end], s.label) for each in lead.backend.documents() for s in each.spans)


@pytest.fixture
def with_findings(lead):
    """Two annotations go against a decision, which needs no model to find."""
    decisions.decide_phrase(lead.backend.database, key(), "Lima", None)
    send(lead, 1, "To {P Lima}")
    send(lead, 2, "From {P Lima}")
    review(lead)
    return lead.open("review")


def test_readings_are_chosen_one_at_a_time_and_undone_in_turn(lead):
    for task, name in enumerate(["Lima", "Oslo"], 1):
        send(lead, task, f"{SCRIPT} {{P {name}}} is far", task=task)
        send(lead, task + 10, f"{SCRIPT} {{O {name}}} is far", task=task, completed_by=2)
    review(lead)
    before, first = marked(lead), lead.open().follow("Settle disputes").texts(".context")
    assert SCRIPT in first[0] and not lead.page.css("img")
    assert sorted(lead.texts(".readings .label")) == ["Organisation", "Place"]
    for _ in range(2):
        option = next(each for each in lead.page.css(".readings form") if "is Place" in each.text())
        lead.press("Choose", id=option.css_first("input").attributes["value"])
    assert marked(lead) == [("Lima", "Place"), ("Oslo", "Place")] and "No dispute is open" in lead.text
    assert lead.press("Undo").press("Undo").texts(".context") == first
    assert marked(lead) == before and "1 of 2" in lead.text and not lead.page.css(".last-step button")
    assert "You skipped 2 disputes" in lead.follow("Skip").follow("Skip").text


def test_dismissal_sent_twice_dismisses_one_and_is_undone(with_findings):
    lead, shown = with_findings, with_findings.page
    first = lead.texts(".context")
    lead.press("Dismiss").page = shown
    assert "1 of 1" in lead.press("Dismiss").text and lead.texts(".context") != first
    assert "1 of 2" in lead.press("Undo").text and lead.texts(".context") == first
    lead.press("Accept")
    assert marked(lead) == [("Lima", "Place")]


def test_dismissal_that_a_later_review_outdated_comes_back_only_if_it_still_holds(with_findings):
    lead = with_findings.press("Dismiss").press("Dismiss")
    send(lead, 1, "To Lima", at=5)
    review(lead)
    lead.open("decisions").press("in task 1").press("in task 2")
    assert lead.backend.status()["review"]["open_findings"] == 0
    review(lead)
    assert lead.open("review").texts(".context") == ["From Lima"]


def test_phrase_is_decided_from_the_queue_which_then_offers_to_undo_it(lead):
    send(lead, 1, "{P Lima} or Lima")
    send(lead, 2, "Lima or Lima", task=1, completed_by=2)
    review(lead)
    lead.open("review").follow("Decide the phrase everywhere").press("Preview", as_="label:Event").press("Decide")
    assert "“Lima” is always Event" in lead.text and "No dispute is open" in lead.text
    assert marked(lead) == [("Lima", "Event")] * 2 and "1 of 1" in lead.press("Undo").text


def test_no_annotation_is_called_right_without_a_current_review_that_could_judge(lead):
    def says_so():
        return any("No annotation looks wrong" in lead.open(page).text for page in ("", "review"))

    assert not says_so()
    decisions.decide_phrase(lead.backend.database, key(), "Lima", None)
    send(lead, 1, "To {P Lima}")
    review(lead)
    send(lead, 1, "To {P Lima} and {P Oslo}", at=5)
    assert not says_so() and "Tasks have changed" in lead.text


def test_task_that_changed_since_it_was_shown_is_not_decided(with_findings):
    lead = with_findings
    for task in (1, 2):
        send(lead, task, "Far {P Lima}", at=5)
    assert "has changed since the review" in lead.press("Accept").text and lead.response.status_code == 400


def test_concepts_are_settled_in_the_queue(lead):
    lead.backend.post("/setup", setup(config=test_concepts.CONFIG))
    lead.open("sources").press("Upload", ("ids.csv", test_concepts.VOCABULARY))
    for number, (task, text, typed) in enumerate([(1, "cold", "X2"), (1, "cold", "X3"), (2, "MI", "Heart atack")], 1):
        result = test_concepts.typed(0, len(text), typed)
        test_concepts.submit(lead.backend, number, text, result, task=task, completed_by=number)
    review(lead)
    readings = lead.open("review").texts(".readings strong")
    assert sorted(readings) == ["“cold” stands for Cold injury [X3].", "“cold” stands for Common cold [X2]."]
    lead.press("Choose").follow("Go on to the possible errors")
    assert lead.texts(".readings strong") == ["“MI” stands for Heart attack [X1].", "“MI” stands for Heart atack."]
    lead.press("Accept")
    assert test_concepts.concepts(lead.backend) == [readings[0][-4:-2], "X1"]


def test_two_leads_who_answer_one_finding_differently_leave_one_answer(with_findings):
    lead, shown = with_findings, with_findings.page
    lead.press("Accept").page = shown
    assert "undo that first" in lead.press("Dismiss").refusal
    shown = lead.open("review").page
    lead.press("Dismiss").page = shown
    lead.press("Accept")
    assert marked(lead) == [] and not lead.open("decisions").page.css("#dismissed")


def test_disputes_that_wait_for_the_next_review_are_not_denied(lead, monkeypatch):
    monkeypatch.setattr(constants, "FINDINGS_KEPT", 1)
    for task, name in enumerate(["Lima", "Oslo"], 1):
        send(lead, task, f"{{P {name}}} is far", task=task)
        send(lead, task + 10, f"{{O {name}}} is far", task=task, completed_by=2)
    review(lead)
    assert lead.open("review").press("Choose").texts(".empty .lead") == ["The next review lists 1 more dispute"]
