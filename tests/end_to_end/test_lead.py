"""A lead takes a project from a glossary to its downloads, in Chromium and on a real Label Studio."""

import json
import zipfile
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from demo.project import create_project
from pyramid_ner.backend.labelstudio.client import LabelStudioError
from pyramid_ner.backend.labelstudio.connect import connect, save_model
from pyramid_ner.model import Tagger
from tests import corpus, messages
from tests.browser import open_page, photograph
from tests.conftest import ALL_JOBS
from tests.end_to_end.annotators import sign_up

pytestmark = pytest.mark.label_studio
CREDENTIALS = "lead", "a password"


def look(page, name):
    """At a desk, and on a phone in the dark: nothing is out of sight, and axe finds nothing serious."""
    for form, width, scheme in (("narrow", 390, "dark"), ("wide", 1100, "light")):
        page.set_viewport_size({"width": width, "height": 700})
        page.emulate_media(color_scheme=scheme)
        photograph(page, f"lead-{name}-{form}", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") == width, name
        found = Axe().run(page).response["violations"]
        assert [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ] == []


def use(page, role, name, key="Enter"):
    """By the keyboard alone."""
    control = page.get_by_role(role, name=name).first
    expect(control).to_be_visible()
    for _ in range(100):
        if control.evaluate("control => control === document.activeElement"):
            return page.keyboard.press(key) if key else None
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {name}")


def go(page, role, name):
    with page.expect_navigation():
        use(page, role, name)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_lead_goes_from_a_glossary_to_a_data_set_a_model_and_a_report(
    make_backend, site, login, studio, chromium, tmp_path
):
    access = {"BASIC_AUTH_USER": CREDENTIALS[0], "BASIC_AUTH_PASS": CREDENTIALS[1]}
    backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token, jobs=ALL_JOBS, **access)
    documents = [*corpus.many(40), *corpus.documents()[:4]]
    project = create_project(studio, "City news", documents, labelled=0)
    tasks = [task.id for each in studio.tasks(project) for task in each]

    def annotate(at, spans, **fields):
        result = [messages.region(span.start, span.end, span.label) for span in spans]
        studio.request("POST", f"/api/tasks/{tasks[at]}/annotations/", json={"result": result, "lead_time": 9} | fields)

    def model():
        return studio.request("GET", "/api/ml/", params={"project": project})[0]

    def download(name):
        with page.expect_download() as started:
            use(page, "link", f"Download project-{project}-{name}")
        return started.value.path()

    with backend.listening() as url:
        list(connect(studio, project, url, CREDENTIALS, ranked=False))
        save_model(studio, model(), CREDENTIALS, extra_params='{"theirs": "kept", "ranking": false}')
        with pytest.raises(LabelStudioError, match="the label '<Город>'"):
            save_model(studio, model(), CREDENTIALS, extra_params='{"hide_labels": ["<Город>"]}')
        backend.work()
        page = open_page(chromium, url, http_credentials=dict(zip(("username", "password"), CREDENTIALS, strict=True)))
        page.goto(url)
        go(page, "link", "City news")
        look(page, "start")
        go(page, "link", "Upload a glossary")
        (glossary := tmp_path / "cities.csv").write_text("".join(f"{name},Place\n" for name in corpus.PLACES))
        page.get_by_label("up to 20 MB").set_input_files(glossary)
        go(page, "button", "Upload")
        expect(page.locator(".entries li")).to_have_count(5)
        look(page, "sources")

        colleague = sign_up(site).get("/api/current-user/whoami").json()["id"]
        for at, document in enumerate(documents[:30]):
            annotate(at, document.spans[at == 20 :])
        for at, document in enumerate(documents[:3]):
            other = [replace(document.spans[0], label="Event"), *document.spans[1:]]
            annotate(at, other, completed_by=colleague)
        go(page, "link", "Overview")
        go(page, "button", "Start Training")
        backend.work()
        expect(page.get_by_text("of the suggestions are right")).to_be_visible()
        expect(page.get_by_text("30 of 44 tasks")).to_be_visible()
        look(page, "overview")

        go(page, "link", "Settle disputes")
        for key in "12u1":
            press(page, key)
        expect(page.get_by_text("1 of 1")).to_be_visible()
        look(page, "dispute")
        press(page, "1")
        expect(page.get_by_text("No dispute is open")).to_be_visible()
        go(page, "link", "Go on to the possible errors")
        look(page, "finding")
        press(page, "a")

        go(page, "link", "Search")
        use(page, "searchbox", "Search for a phrase", key=None)
        page.keyboard.type("Paris")
        press(page, "Enter")
        expect(page.get_by_role("table", name="In open tasks")).to_contain_text("We flew to Paris")
        look(page, "search")
        use(page, "combobox", "Decide that", key="End")
        go(page, "button", "Preview")
        look(page, "preview")
        press(page, "a")
        look(page, "decisions")
        go(page, "button", "Undo: “Paris” is never marked")
        expect(page.get_by_role("status")).to_contain_text("Undone")

        go(page, "link", "Settings")
        expect(page.get_by_role("table", name="What each chance would give")).to_contain_text("50%")
        save_model(studio, model(), CREDENTIALS, extra_params='{"theirs": "kept", "retrain_every": 2}')
        use(page, "textbox", "Suggest a span from a chance of", key=None)
        page.keyboard.type("40")
        press(page, "Enter")
        expect(page.get_by_label("Suggest a span from a chance of")).to_have_value("40")
        saved = model()
        assert (saved["state"], saved["auth_method"]) == ("CO", "BASIC_AUTH")
        assert json.loads(saved["extra_params"]) == {"theirs": "kept", "retrain_every": 2, "threshold": 0.4}
        look(page, "settings")
        for name in ("Annotators", "Model"):
            go(page, "link", name)
            look(page, name.lower())

        go(page, "link", "Downloads")
        use(page, "radio", "Those that people annotated", key="ArrowDown")
        for name in ("data set", "model", "report"):
            go(page, "button", f"Prepare the {name}")
        backend.work()
        rows = [*map(json.loads, download("dataset.jsonl").read_text().splitlines())]
        assert [row["labelled_by"] for row in rows] == ["people"] * 30 + ["model"] * 14
        zipfile.ZipFile(download("model.zip")).extractall(tmp_path)
        assert Tagger.load(tmp_path / f"project-{project}-model").predict([documents[0].text])[0]
        assert "People labelled 30 of the 44 tasks" in download("report.html").read_text()
        look(page, "downloads")
        go(page, "link", "All projects")
        look(page, "projects")
