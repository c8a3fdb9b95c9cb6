"""Driving Label Studio's editor in Chromium. Screenshots go to `screenshots/`."""

import os
import re
from collections import defaultdict
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests import corpus
from tests.needs import ROOT, program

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
_AROUND = """(element, words) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode() && !walker.currentNode.data.includes(words));
    const start = walker.currentNode.data.indexOf(words);
    range.setStart(walker.currentNode, start), range.setEnd(walker.currentNode, start + words.length);
    const box = range.getBoundingClientRect(), outer = element.getBoundingClientRect();
    return [box.left - outer.left + 1, box.right - outer.left - 1, box.top - outer.top + box.height / 2];
}"""


@contextmanager
def launched():
    path = program(os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])  # an emulated one is slower


def logged_in(chromium, url, login, **options):
    """The form is sent without showing it, or the list of projects that follows, as those take seconds."""
    page, address = open_page(chromium, url, **options), f"{url}/user/login/"
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', page.request.get(address).text())[1]
    form = {"email": login.email, "password": login.password, "csrfmiddlewaretoken": token}
    assert page.request.post(address, form=form, max_redirects=0).status == 302
    return page


def open_page(chromium, *origins, **options):
    """A page that can reach these servers and no others."""
    page = chromium.new_page(**{"viewport": {"width": 1280, "height": 640}} | options)
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    allowed = tuple(f"{origin}/" for origin in origins)
    page.route(lambda url: not url.startswith(allowed) or "heidi-tips" in url, lambda route: route.abort())
    return page


def photograph(page, name, **options):
    page.screenshot(path=ROOT / "screenshots" / f"{name}.png", animations="disabled", **options)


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


def draw(page, document, phrase, label, times=1):
    start = document.text.index(phrase)
    page.locator(".lsf-label", has_text=label).click()
    left, right = page.locator(".lsf-htx-richtext").evaluate(_CORNERS, [start, start + len(phrase)])
    page.mouse.move(*left)
    page.mouse.down()
    page.mouse.move(*right, steps=8)
    page.mouse.up()
    expect(page.get_by_role("treeitem", name=f"{label} {phrase}")).to_have_count(times)


def drag_over(page, element, words):
    """Select words with the mouse. The element may be in a frame."""
    expect(element).to_contain_text(words)
    (left, right, y), box = element.evaluate(_AROUND, words), element.bounding_box()
    page.mouse.move(box["x"] + left, box["y"] + y)
    page.mouse.down()
    page.mouse.move(box["x"] + right, box["y"] + y, steps=2)
    page.mouse.up()


def submit(page):
    with page.expect_response(lambda response: "/annotations" in response.url and response.request.method == "POST"):
        page.get_by_role("button", name="Submit current annotation").click()
