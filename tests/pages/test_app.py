import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import jobs, workers
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.model.text.direction import direction
from pyramid_ner.pages import wording
from pyramid_ner.pages.app import SCREENS
from pyramid_ner.pages.drawing import colour_class
from tests import messages
from tests.messages import key


@pytest.mark.parametrize("screen", SCREENS)
def test_screen_shows_an_empty_project_odd_addresses_and_a_config_that_cannot_be_served(lead, screen):
    odd = dict.fromkeys(
        ["at", "steps", "item", "kind", "made", "versions", "after", "source", "file"], "\0-" + "9" * 30
    )
    huge = dict.fromkeys(odd, "9" * 30)
    assert [lead.open(screen, **query).response.status_code for query in ({}, odd, huge)] == [200] * 3
    lead.backend.send(messages.event("PROJECT_UPDATED", config="<View/>", config_at=5))
    assert lead.open(screen).response.status_code in (200, 400) and lead.page.css("nav")


@pytest.mark.parametrize("action", [name for screen in SCREENS.values() for name in screen.actions] + ["other"])
def test_button_is_guarded_and_takes_an_empty_form(lead, action):
    def press(**headers):
        return lead.backend.http.post(f"/?project={key()}", data={"action": action}, headers=headers).status_code

    assert press(Origin="http://other.example") == 403 and press() in (200, 303, 400)


def test_labels_have_the_configs_colours_and_nothing_else_gets_into_the_style_sheet(lead):
    config = CONFIG.replace("#2f6fde", "red } body { display: none").replace('"Event"', '"&lt;img src=x&gt;"')
    lead.backend.post("/setup", messages.setup(config=config))
    sheet = lead.open("colours").response.text
    assert f".{colour_class('Place')} {{ --colour: #2e9e4f }}" in sheet and "body" not in sheet and "img" not in sheet
    assert "<img src=x>" in lead.open("settings").text and not lead.page.css("img")


@pytest.mark.parametrize(
    ("text", "wanted"), [("iPhone הוא טלפון", "rtl"), ("שלום is a greeting", "ltr"), ("12", "ltr")]
)
def test_text_runs_as_most_of_its_words_do(lead, text, wanted):
    assert (
        direction(text) == lead.open().press("Suggest", text=text).page.css_first(".drawn").attributes["dir"] == wanted
    )


def test_running_review_is_called_so(lead):
    lead.backend.annotate([unmark("To {P Rome}")])
    lead.open().press("Start Training")
    with lead.backend.database.write() as session:
        jobs.make_due(session.get_one(jobs.JobRow, (key(), JobKind.REVIEW)))
        jobs.claim(session, key(), JobKind.REVIEW)
    assert lead.open().texts(".state") == ["checking the annotations"]


def test_workers_that_are_starting_are_not_missed_until_they_are_overdue(backend, clock):
    workers.announce(backend.database, ",".join(JobKind))
    assert "No worker" not in backend.http.get("/").text and "pyramid_workers 0.0" in backend.http.get("/metrics").text
    clock(60)
    assert "No worker" not in backend.http.get("/").text
    with backend.database.write() as session:
        workers.report(session, "one that dies", "rank")
    clock(60)
    assert "No worker takes rank jobs" in backend.http.get("/").text
    clock(300)
    assert "No worker is alive" in backend.http.get("/").text


def test_command_in_a_message_is_shown_as_code_and_the_rest_as_text():
    assert wording.sentence("run `a <b>` on <i>") == "Run <code>a &lt;b&gt;</code> on &lt;i&gt;."
