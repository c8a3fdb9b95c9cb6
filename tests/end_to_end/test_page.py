"""The pages in Chromium, without Label Studio."""

import pytest
from playwright.sync_api import expect

from demo.project import unmark
from pyramid_ner.backend.store import VersionRow
from pyramid_ner.model import training
from tests import corpus, messages
from tests.browser import open_page, photograph
from tests.commands import invoke
from tests.messages import event

SCRIPT = "<img src=x onerror=alert(1)>"


@pytest.fixture
def visit(chromium):
    complaints = []

    def open_at(url, **options):
        page = open_page(chromium, url, **options)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("requestfailed", lambda request: request.url.startswith(url) or complaints.append(request.url))
        page.goto(url)
        return page

    yield open_at
    assert [each for each in complaints if "ERR_CONNECTION_REFUSED" not in each and "401" not in each] == []


@pytest.mark.usefixtures("briefly")
def test_page_follows_a_project_from_nothing_through_training_to_a_failure(backend, visit, monkeypatch):
    real = training.train

    def watched(*args, progress, **options):
        progress("training", 3, 10)
        expect(page.get_by_text("3 of 10")).to_be_visible()
        photograph(page, "page-training")
        return real(*args, progress=progress, **options)

    with backend.listening() as url:
        page = visit(url)
        expect(page.get_by_text("No project is connected yet")).to_be_visible()
        expect(page.get_by_text("No worker is alive")).to_be_visible()
        photograph(page, "page-empty")
        backend.annotate(corpus.documents()[:5])
        page.get_by_role("link", name="Project 1").click()
        page.get_by_label("Try a text").fill("half typed")
        page.get_by_role("button", name="Start Training").click()
        page.get_by_label("Try a text").fill("half typed")
        monkeypatch.setattr(training, "train", watched)
        backend.work()
        expect(page.get_by_text("Model v1")).to_be_visible()
        expect(page.get_by_label("Try a text")).to_have_value("half typed")
        monkeypatch.setattr(training, "train", lambda *_, **__: open(SCRIPT))  # noqa: PTH123, SIM115
        backend.train()
        expect(page.locator(".state").first).to_have_text("failed")
        expect(page.get_by_text(SCRIPT)).to_be_visible()
        photograph(page, "page-failed")
        page.route(f"{url}/?*", lambda route: route.fulfill(status=401))
        expect(page.get_by_text("asks for your password again")).to_be_visible()
        page.unroute(f"{url}/?*")
    expect(page.get_by_text("The backend does not answer")).to_be_visible()


def test_double_click_goes_back_one_version_and_a_refresh_keeps_the_focus(trained, visit):
    def add_versions(numbers, **fields):
        with trained.database.write() as session:
            made = {"project": messages.key(), "created_at": 0, "reason": "", "lineage": {}} | fields
            session.add_all(VersionRow(number=number, **made) for number in numbers)

    add_versions([2, 3], decision="promoted")
    invoke("rollback", "--project", 1, "--to", "v3", "--data-dir", trained.settings.data_dir)
    with trained.listening() as url:
        page = visit(url)
        page.get_by_role("link", name="Project 1").click()
        page.get_by_role("link", name="Model", exact=True).click()
        page.get_by_role("button", name="Go back to v2").dblclick(delay=150)
        expect(page.get_by_role("rowheader", name="v2 in use")).to_be_visible()
        trained.http.post("/", data={"project": "1", "action": "rollback", "to": "2"})  # without the script

        page.get_by_role("button", name="Resume training").focus()
        add_versions(range(4, 41), decision="rejected", pruned=True)
        expect(page.get_by_role("rowheader", name="v40")).to_be_visible()
        expect(page.get_by_role("button", name="Resume training")).to_be_focused()
        page.get_by_role("link", name="Older").click()
        expect(page.get_by_role("rowheader", name="v2 in use")).to_be_visible()
        assert trained.status()["model_version"] == "v2"


def test_tried_text_keeps_its_line_breaks_and_the_order_of_right_to_left_words(backend, visit):
    backend.annotate([unmark("{P שלום} {E עולם} {F Rome}")])
    with backend.listening() as url:
        page = visit(url)
        page.get_by_role("link", name="Project 1").click()
        page.get_by_label("Try a text").fill("He said שלום עולם to them today.\nRome")
        page.get_by_role("button", name="Suggest").click()
        expect(page.locator(".trial .bar")).to_have_count(3)
        first, second, below = (each.bounding_box() for each in page.locator(".trial .bar").all())
        assert first["x"] > second["x"] > below["x"] and first["y"] == second["y"] < below["y"]


def test_another_sites_page_cannot_press_the_buttons(trained, make_backend, chromium, tmp_path):
    with trained.listening() as url, make_backend(data_dir=tmp_path / "other").listening() as other:
        page = open_page(chromium, url, other)
        fields = f'<input name=project value="{messages.key()}"><button name=action value=train>Win</button>'
        page.route(
            f"{other}/",
            lambda route: route.fulfill(
                content_type="text/html", body=f'<form method=post action="{url}/">{fields}</form>'
            ),
        )
        page.goto(other)
        page.get_by_text("Win").click()
        expect(page.get_by_text("pages of other sites may not call")).to_be_visible()
    assert trained.due() == []
    trained.send(event("START_TRAINING"))
    assert trained.due() != []
