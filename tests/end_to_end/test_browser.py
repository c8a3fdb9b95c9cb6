"""An annotator's whole loop in Chromium: real Label Studio, real Redis, the default model."""

import pytest
from playwright.sync_api import expect

from demo import servers
from demo.project import LABELLED, create_project, samples, unmark
from tests import messages
from tests.browser import draw, gold, photograph, shown, submit
from tests.commands import WITHOUT_REVIEWS, settled
from tests.needs import program

pytestmark = pytest.mark.label_studio

ACCEPTED = unmark("The {O University of {P Porto}} signed an agreement with the {O Bank of {P Portugal}}.")
CORRECTED = unmark("Crowds lined the river for the {E {P London} Marathon}.")
NEXT = unmark("Crowds lined the streets for the {E {P Berlin} Marathon}.")


def test_annotator_connects_corrects_retrains_and_gets_newer_suggestions(page, site, studio, login, tmp_path):
    program("redis-server")
    # Nobody has used the label Event yet, so the first model is sure to need a correction.
    known = samples()[:LABELLED]
    project = create_project(studio, "Nested entities", [*known, ACCEPTED, CORRECTED, NEXT], len(known))
    key, pages = studio.project(project).key, f"{site.url}/projects/{project}"
    variables = {"LABEL_STUDIO_URL": site.url, "LABEL_STUDIO_API_KEY": login.token} | WITHOUT_REVIEWS
    with servers.backend(tmp_path / "data", servers.free_port(), variables=variables) as backend:
        backend.wait_until_up()
        page.goto(f"{pages}/settings/ml")
        page.get_by_text("Connect Model").click()
        page.fill("input[name=title]", "pyramid-ner")
        page.fill("input[name=url]", backend.url)
        page.get_by_text("Validate and Save").click()
        expect(page.get_by_text("Connected", exact=True)).to_be_visible()
        photograph(page, "1-connected")
        assert settled(backend.url, key)["model_version"] == "v1"

        page.goto(f"{pages}/data")
        page.get_by_text("Label All Tasks").click()
        assert shown(page, ACCEPTED) >= gold(ACCEPTED)
        photograph(page, "2-suggestions")
        submit(page)

        suggested = shown(page, CORRECTED)
        for phrase, label in suggested - gold(CORRECTED):
            page.get_by_role("treeitem", name=f"{label} {phrase}").first.click()
            page.get_by_role("button", name="Delete selected region").click()
        for span in sorted(gold(CORRECTED) - suggested):
            draw(page, CORRECTED, *span)
        assert shown(page, CORRECTED) == gold(CORRECTED) != suggested
        photograph(page, "3-corrected")
        submit(page)

        status = settled(backend.url, key, after=1)
        assert status["annotations"] == len(known) + 2
        page.goto(f"{pages}/settings/ml")
        page.get_by_role("button", name="Machine learning model options").click()
        page.get_by_text("Start Training", exact=True).click()
        with page.expect_response("**/train"):  # the browser holds a request back until Playwright runs again
            page.get_by_role("button", name="Start Training").last.click()
        newest = settled(backend.url, key, after=int(status["model_version"][1:]))["model_version"]
        photograph(page, "4-training")

        with page.expect_response(lambda response: "next_task" in response.url) as served:
            page.goto(f"{pages}/data?labeling=1")
        (prediction,) = served.value.json()["predictions"]
        assert prediction["model_version"] == newest
        assert ("Berlin Marathon", "Event") in messages.suggested(prediction)
        assert shown(page, NEXT) >= gold(NEXT)
        photograph(page, "5-newer-version")
    assert "Started a private" in backend.log.read_text()
