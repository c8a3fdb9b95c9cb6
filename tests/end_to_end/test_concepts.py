"""Concepts and choices in the real editor."""

import json

import pytest
from playwright.sync_api import expect

from demo import histories
from demo.markup import read_line
from demo.project import create_project
from pyramid_ner.backend.labelstudio.connect import connect, save_model
from tests.browser import draw, photograph, submit
from tests.commands import invoke
from tests.needs import eventually

pytestmark = pytest.mark.label_studio

LINES = "He has {C asthma} and a {C cold}.", "Her sister had a {C cold} and varicella."
FIRST, NEXT = (read_line(line, {"C": "Condition"}) for line in LINES)


def test_concepts_show_without_a_click_and_a_correction_is_in_the_next_task_and_the_export(
    page, site, studio, login, make_backend
):
    known = histories.samples()[: histories.LABELLED]
    project = create_project(studio, "Concepts", [*known, FIRST, NEXT], len(known), histories.CONFIG)
    backend, key = (
        make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token),
        studio.project(project).key,
    )
    flags = "--project", key, "--data-dir", backend.settings.data_dir

    def concept(words):
        return page.get_by_role("treeitem", name=f"Condition {words}").locator("input")

    with backend.listening() as url:
        list(connect(studio, project, url, None, ranked=False))
        (model,) = studio.request("GET", "/api/ml/", params={"project": project})
        save_model(studio, model, None, is_interactive=True)
        assert invoke("start-from", *flags, "--vocabulary", histories.VOCABULARY).exit_code == 0
        eventually(lambda: backend.work() or backend.status(key)["model_version"] != "v0", 120)
        page.add_init_script("localStorage.setItem('autoAnnotation', 'true')")
        page.goto(f"{site.url}/projects/{project}/data?labeling=1")
        expect(concept("asthma")).to_have_value("Asthma [C08]")
        expect(concept("cold")).to_have_value("Common cold [C09]")
        expect(page.locator("input[name=patient]")).to_be_checked()
        concept("cold").click()
        photograph(page, "concepts")
        concept("cold").fill("flu")
        concept("cold").press("Enter")
        submit(page)

        expect(page.locator(".lsf-htx-richtext")).to_have_text(NEXT.text)
        expect(concept("cold")).to_have_value("Influenza [C10]")
        draw(page, NEXT, "varicella", "Condition")
        expect(concept("varicella")).to_have_value("Varicella [C13]")
        photograph(page, "concept-of-a-drawn-span")
        submit(page)
        eventually(lambda: backend.status(key)["annotations"] == len(known) + 2)

    first, last = map(json.loads, invoke("export", *flags).stdout.splitlines()[-2:])
    assert ([span["concept"] for span in first["spans"]], first["choices"]) == (["C08", "C10"], {"about": ["patient"]})
    assert [span.get("concept") for span in last["spans"]] == ["C10", "C13"]
