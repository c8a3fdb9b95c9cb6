"""The status page in Chromium."""

import pytest
from playwright.sync_api import expect

from demo.project import unmark
from pyramid_ner.backend.store import VersionRow
from pyramid_ner.model import training
from tests import corpus, messages
from tests.browser import open_page, photograph
from tests.commands import invoke
from tests.messages import annotated, event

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
    assert [each for each in complaints if "ERR_CONNECTION_REFUSED" not in each] == []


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
        page.get_by_role("button", name="Train now").click()
        page.get_by_label("Try a text").fill("half typed")
        monkeypatch.setattr(training, "train", watched)
        backend.work()
        expect(page.get_by_role("rowheader", name="v1 serving")).to_be_visible()
        expect(page.get_by_label("Try a text")).to_have_value("half typed")
        monkeypatch.setattr(training, "train", lambda *_, **__: open(SCRIPT))  # noqa: PTH123, SIM115
        backend.train()
        expect(page.locator(".state").first).to_have_text("failed")
        expect(page.get_by_text(SCRIPT)).to_be_visible()
        photograph(page, "page-failed")
    expect(page.get_by_text("The backend does not answer")).to_be_visible()


def test_full_page_wide_and_narrow_and_by_keyboard(make_backend, visit):
    backend, documents = make_backend(LABEL_STUDIO_URL="http://127.0.0.1:1/studio"), corpus.many(200)
    for first, last in ((0, 110), (110, 150), (150, 200)):
        body = messages.predict(each.text for each in documents[first:last])
        backend.post("/predict", body | {"tasks": [task | {"id": task["id"] + first + 1} for task in body["tasks"]]})
        backend.annotate(documents[first:last], first=first + 1)
        backend.send(annotated(1000 + first, documents[first], task=first + 1, completed_by=2))
        backend.train()

    with backend.listening() as url:
        page = visit(url)
        studio = "http://127.0.0.1:1/studio/projects/1/data"
        expect(page.get_by_role("link", name="Open")).to_have_attribute("href", studio)
        photograph(page, "page-projects")
        page.get_by_role("link", name="Project 1").press("Enter")
        page.get_by_role("link", name="All projects").focus()
        assert page.locator("circle").count() >= 2
        for name in ("Train now", "Roll back"):
            page.keyboard.press("Tab")
            expect(page.get_by_role("button", name=name)).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("rowheader", name="v2 serving")).to_be_visible()
        page.get_by_role("button", name="Release").press("Enter")
        page.get_by_label("Try a text").fill(
            f"The Bank of New York opened today. Prices rose, said the Oslo Council. {SCRIPT}"
        )
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(
            "Bank of New York: Organisation. New York: Place.", use_inner_text=True
        )
        expect(page.locator(".trial")).to_contain_text("onerror")
        photograph(page, "page-wide", full_page=True)
        page.set_viewport_size({"width": 360, "height": 700})
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        photograph(page, "page-narrow", full_page=True)


def test_double_click_goes_back_one_version_and_a_focused_table_refreshes_and_has_pages(trained, visit):
    def add_versions(numbers, **fields):
        with trained.database.write() as session:
            made = {"project": messages.key(), "created_at": 0, "reason": "", "lineage": {}} | fields
            session.add_all(VersionRow(number=number, **made) for number in numbers)

    add_versions([2, 3], decision="promoted")
    invoke("rollback", "--project", 1, "--to", "v3", "--data-dir", trained.settings.data_dir)
    with trained.listening() as url:
        page = visit(url)
        page.get_by_role("link", name="Project 1").click()
        page.get_by_role("button", name="Roll back to v2").dblclick(delay=150)
        expect(page.get_by_role("rowheader", name="v2 serving")).to_be_visible()
        trained.http.post("/", data={"project": "1", "action": "rollback", "to": "2"})  # without the script

        page.get_by_role("group", name="Versions").focus()
        add_versions(range(4, 41), decision="rejected", pruned=True)
        expect(page.get_by_role("rowheader", name="v40")).to_be_visible()
        expect(page.get_by_role("group", name="Versions")).to_be_focused()
        page.get_by_role("link", name="Older").click()
        expect(page.get_by_role("rowheader", name="v2 serving")).to_be_visible()
        assert trained.status()["model_version"] == "v2"


def test_tried_text_keeps_its_line_breaks_and_the_order_of_right_to_left_words(backend, visit):
    backend.annotate([unmark("{P שלום} {E עולם} {F Rome}")])
    with backend.listening() as url:
        page = visit(url)
        page.get_by_role("link", name="Project 1").click()
        page.get_by_label("Try a text").fill("He said שלום עולם today.\nRome")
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
