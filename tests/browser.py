"""Driving Label Studio's editor in Chromium. Screenshots go to `screenshots/`."""

from collections import defaultdict

from playwright.sync_api import expect

from tests import corpus
from tests.needs import ROOT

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


def submit(page):
    with page.expect_response(lambda response: "/annotations" in response.url and response.request.method == "POST"):
        page.get_by_role("button", name="Submit current annotation").click()
