"""An annotator's whole loop in Chromium: real Label Studio, real Redis, the default model.

Screenshots go to `screenshots/`.
"""

import os
from collections import defaultdict

import pytest
from playwright.sync_api import expect, sync_playwright

from demo import servers
from demo.project import LABELLED, create_project, samples, unmark
from tests import corpus, messages
from tests.commands import settled
from tests.needs import ROOT, program

pytestmark = pytest.mark.label_studio

ACCEPTED = unmark("The {O University of {P Porto}} signed an agreement with the {O Bank of {P Portugal}}.")
CORRECTED = unmark("Crowds lined the river for the {E {P London} Marathon}.")
NEXT = unmark("Crowds lined the streets for the {E {P Berlin} Marathon}.")

_MARKS = r"marks => marks.map(m => [m.className.match(/htx-highlight-\S+/)[0], m.textContent, m.dataset.label])"
_CORNERS = """(element, [start, end]) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), boxes = [];
    while (walker.nextNode()) for (let i = 0; i < walker.currentNode.length; i++) {
        const range = new Range();
        range.setStart(walker.currentNode, i), range.setEnd(walker.currentNode, i + 1);
        boxes.push(range.getBoundingClientRect());
    }
    return [[boxes[start].left + 1, boxes[start].y + 8], [boxes[end - 1].right - 1, boxes[end - 1].y + 8]];
}"""


@pytest.fixture
def page(site, login):
    chromium = program(os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1280, "height": 640})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.route(lambda url: not url.startswith(f"{site.url}/") or "heidi-tips" in url, lambda route: route.abort())
        page.goto(f"{site.url}/user/login/")
        page.fill("#email", login.email)
        page.fill("#password", login.password)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        yield page
        photograph(page, "last")


def photograph(page, name):
    page.screenshot(path=ROOT / "screenshots" / f"{name}.png", animations="disabled")


def shown(page, document):
    """The highlighted spans, once the document is on screen."""
    expect(page.locator(".lsf-htx-richtext")).to_have_text(document.text)
    expect(page.locator(".htx-highlight").first).to_be_visible()
    marks = page.locator(".htx-highlight").evaluate_all(_MARKS)
    phrases, labels = defaultdict(str), {}
    for region, text, label in marks:  # a region that holds others may be drawn in parts, the last with its label
        phrases[region] += text
        labels[region] = label
    return {(phrases[region], labels[region].split(":")[-1]) for region in phrases}


def gold(document):
    return corpus.phrases(document.text, document.spans)


def draw(page, document, phrase, label):
    start = document.text.index(phrase)
    page.locator(".lsf-label", has_text=label).click()
    left, right = page.locator(".lsf-htx-richtext").evaluate(_CORNERS, [start, start + len(phrase)])
    page.mouse.move(*left)
    page.mouse.down()
    page.mouse.move(*right, steps=8)
    page.mouse.up()
    expect(page.get_by_role("treeitem", name=f"{label} {phrase}")).to_be_visible()


def submit(page):
    with page.expect_response(lambda response: "/annotations" in response.url and response.request.method == "POST"):
        page.get_by_role("button", name="Submit current annotation").click()


def test_annotator_connects_corrects_retrains_and_gets_newer_suggestions(page, site, studio, login, tmp_path):
    program("redis-server")
    # Nobody has used the label Event yet, so the first model is sure to need a correction.
    known = samples()[:LABELLED]
    project = create_project(studio, "Nested entities", [*known, ACCEPTED, CORRECTED, NEXT], len(known))
    key, pages = studio.project(project).key, f"{site.url}/projects/{project}"
    variables = {"LABEL_STUDIO_URL": site.url, "LABEL_STUDIO_API_KEY": login.token}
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
