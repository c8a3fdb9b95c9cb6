"""Each object tag and each way to label, in the real editor. One project has them all, as loading a page is slow."""

import base64
import json
import random
from dataclasses import dataclass
from itertools import product

import pytest
from playwright.sync_api import expect

from pyramid_ner.backend.labelstudio.checks import check_project
from pyramid_ner.backend.labelstudio.config import parse_config
from pyramid_ner.backend.labelstudio.connect import connect
from pyramid_ner.backend.labelstudio.object_tag import tags_in_task
from pyramid_ner.backend.labelstudio.stream import open_tasks
from pyramid_ner.formats import read
from pyramid_ner.model import Span
from tests import corpus
from tests.browser import drag_over, launched, logged_in, photograph, submit
from tests.commands import invoke
from tests.conftest import ALL_JOBS
from tests.end_to_end.random_html import WORD, random_page
from tests.needs import eventually

pytestmark = pytest.mark.label_studio

PAGE = """<html>\r\n<head><title>Hi</title><style>q {{}}</style></head><body><script>let a = "<b>";</script>
<table><tr><td>A&amp;B</td><td>😀&nbsp;</td></tr></table><!-- note --><p>one<br>two   😀 <b>{}</b></p></body></html>"""


@dataclass
class Kind:
    town: str
    label: str
    tags: str
    content: object  # of its data field, from a sentence


def labels(name, to, value, tag="Labels"):
    return f'<{tag} name="{name}" toName="{to}"><Label value="{value}"/></{tag}>'


KINDS = {
    "page": Kind(
        "Oslo",
        "Page",
        labels("a", "page", "Page", "HyperTextLabels") + '<HyperText name="page" value="$page"/>',
        PAGE.format,
    ),
    "inline": Kind(
        "Bergen",
        "Inline",
        labels("b", "inline", "Inline") + '<HyperText name="inline" value="$inline" inline="true"/>',
        PAGE.format,
    ),
    "talk": Kind(
        "Porto",
        "Talk",
        labels("c", "talk", "Talk", "ParagraphLabels")
        + '<Paragraphs name="talk" value="$talk" layout="dialogue" nameKey="who" textKey="says"/>',
        lambda text: [{"who": "Kim", "says": "Where?"}, {"who": "Lee", "says": f"<b>&amp; 😀 {text}"}],
    ),
    "turns": Kind(
        "Lima",
        "Turn",
        '<Repeater on="$turns" indexFlag="{{idx}}">'
        + labels("d{{idx}}", "turn{{idx}}", "Turn")
        + '<Text name="turn{{idx}}" value="$turns[{{idx}}].text"/></Repeater>',
        lambda text: [{"text": "Where?"}, {"text": f"😀 {text}"}],
    ),
    "list": Kind(
        "Quito",
        "Indexed",
        labels("e", "list", "Indexed") + '<Text name="list" value="$list[1].text"/>',
        lambda text: [{"text": "Unseen"}, {"text": f"😀 {text}"}],
    ),
    "bytes": Kind(
        "Accra",
        "Bytes",
        labels("f", "bytes", "Bytes") + '<Text name="bytes" value="$bytes" encoding="base64"/>',
        lambda text: base64.b64encode(f"é {text}".encode()).decode(),
    ),
    "coded": Kind(
        "Hanoi",
        "Coded",
        labels("g", "coded", "Coded") + '<HyperText name="coded" value="$coded" encoding="base64unicode"/>',
        lambda text: base64.b64encode(PAGE.format(text).encode()).decode(),
    ),
    "dynamic": Kind(
        "Perth",
        "Offered",
        '<Labels name="h" toName="dynamic" value="$kinds"/><Text name="dynamic" value="$dynamic"/>',
        "😀 {}".format,
    ),
    "tree": Kind(
        "Turin",
        "Place / Town",
        '<Taxonomy name="i" toName="tree" labeling="true"><Choice value="Place" alias="P"><Choice value="Town"/>'
        '</Choice></Taxonomy><Text name="tree" value="$tree"/>',
        "😀 {}".format,
    ),
}
CONFIG = "".join(f'<View className="of-{field}">{kind.tags}</View>' for field, kind in KINDS.items())
CONFIG = f'<View><Header value="Mark the towns"/>{CONFIG}</View>'
MARKED = {(kind.town, kind.label) for kind in KINDS.values()}


@pytest.fixture(scope="module")
def page(site, login):
    with launched() as chromium:
        page = logged_in(chromium, site.url, login)
        yield page
        photograph(page, "last")


def create(studio, config, *data):
    project = studio.request("POST", "/api/projects/", json={"title": "Kinds", "label_config": config})["id"]
    studio.request("POST", f"/api/projects/{project}/import", json=[{"data": each} for each in data])
    return project


def root_of(page, field):
    """The element that shows the field's last text."""
    part = page.locator(f".of-{field}")
    return part.frame_locator("iframe").locator("body") if field in ("page", "coded") else part


def mark(page, field):
    kind, part = KINDS[field], page.locator(f".of-{field}")
    if field == "tree":
        part.locator(".htx-taxonomy").click()
        page.locator(".htx-taxonomy-dropdown .ant-select-tree-switcher").first.click()
        page.locator(".htx-taxonomy-dropdown").get_by_text("Town").click()
        page.get_by_text("Mark the towns").click()
        expect(page.locator(".htx-taxonomy-dropdown")).to_be_hidden()
    else:
        part.locator(".lsf-label").last.click()
    drag_over(page, root_of(page, field), kind.town)


def highlighted(page, field):
    return root_of(page, field).locator(".htx-highlight")


def ranges(document):
    """Without the labels, for which Label Studio's own export has aliases."""
    return document.text, [(span.start, span.end) for span in document.spans]


def task_with(sentence):
    data = {field: kind.content(sentence.format(kind.town)) for field, kind in KINDS.items()}
    return data | {"kinds": [{"value": "Offered", "alias": "o"}]}


def test_marks_are_suggested_on_the_next_task_and_exported(page, site, studio, backend, tmp_path):
    project = create(studio, CONFIG, task_with("We saw {} today."), task_with("Is it far from here to {} now?"))
    key = studio.project(project).key
    with backend.listening() as url:
        list(connect(studio, project, url, None, ranked=False))
        page.set_viewport_size({"width": 1280, "height": 1500})
        page.goto(f"{site.url}/projects/{project}/data?labeling=1")
        for field, kind in KINDS.items():
            mark(page, field)
            expect(highlighted(page, field)).to_have_text([kind.town])
        submit(page)
        for field, kind in KINDS.items():
            expect(root_of(page, field)).to_contain_text("Is it far")
            expect(highlighted(page, field)).to_have_text([kind.town])
        photograph(page, "kinds-of-project")
        submit(page)
        eventually(lambda: backend.status(key)["annotations"] == 2)

    invoke("export", "--project", key, "--data-dir", tmp_path / "data", "--out", tmp_path / "ours.jsonl")
    exported = read(tmp_path / "ours.jsonl")
    assert sorted(pair for each in exported for pair in corpus.phrases(each.text, each.spans)) == sorted([*MARKED] * 2)
    assert exported[0].text == "A&B\n😀\xa0\none\ntwo 😀 We saw Oslo today."
    saved = backend.status(key)["work_saved"]
    assert (saved["accepted"], saved["added"], saved["edits"]) == (len(KINDS), len(KINDS), len(KINDS))
    (tmp_path / "theirs.json").write_text(json.dumps(studio.request("GET", f"/api/projects/{project}/export")))
    theirs = [each for each in read(tmp_path / "theirs.json") if each.spans]
    assert sorted(map(ranges, theirs)) == sorted(ranges(each) for each in exported if each.spans)


def test_tasks_of_each_kind_are_fetched_learned_and_ranked(site, studio, login, make_backend, clock):
    backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token)
    config = CONFIG.replace("<Header", '<TextArea name="note" toName="page"/><Header')
    project = create(studio, config, task_with("Is it far to {} now?"))
    labelled = [task_with(f"On day {day} we saw {{}} again.") for day in range(12)]
    tasks = [{"data": data, "annotations": [{"result": marks_in(data)}]} for data in labelled]
    studio.request("POST", f"/api/projects/{project}/import", json=tasks)
    with backend.listening() as url:
        list(connect(studio, project, url, None))
        backend.work()
        clock(30)  # a training waits for a pause in the changes
        backend.work()
        where = ["--url", site.url, "--token", login.token, "--project", project, "--backend-url", url]
        backend.report(ALL_JOBS)
        said = invoke("doctor", *where)
    assert said.exit_code == 0 and "the TextArea tag 'note' is not served" in said.stdout
    status = backend.status(studio.project(project).key)
    assert (status["model_version"], status["versions"][0]["spans"] > 0) == ("v1", True)
    ((ranked,),) = (task.predictions for task in open_tasks(studio, project))
    assert ranked.score == 0.001 and {each["value"]["text"] for each in ranked.result} == {town for town, _ in MARKED}


@pytest.mark.parametrize(
    ("field", "data", "cause"),
    [
        ("dynamic", {"dynamic": "Oslo", "kinds": ["Town"]}, "offer no labels in the field 'kinds'"),
        ("talk", {"talk": [{"author": "Kim", "text": "Hi"}]}, "the turns have no key 'says'"),
        ("bytes", {"bytes": "Plain words."}, "not in the encoding base64"),
        ("page", {"page": "/data/upload/1/a.html"}, 'add valueType="url" to the tag'),
    ],
)
def test_doctor_names_data_that_does_not_fit_the_tag(studio, field, data, cause):
    project = create(studio, f"<View>{KINDS[field].tags}</View>", data)
    assert cause in next(check_project(studio, project, "unused", None))


def marks_in(data):
    results = []
    for tag in tags_in_task(parse_config(CONFIG), data):
        shown = tag.open(tag.read(data))
        found = ((shown.text.find(town), town, label) for town, label in MARKED if town in shown.text)
        results += shown.to_results(Span(start, start + len(town), label) for start, town, label in found)
    return results


_PAGES = 50
_ARE_LOADED = "() => ['page', 'inline'].every(name => window.Htx?.annotationStore.selected?.names.get(name)?.isLoaded)"
_IN_THE_EDITOR = """async ([name, html, ranges]) => {
    const tag = Htx.annotationStore.selected.names.get(name);
    tag.setLoaded(false), tag.setRemoteValue(html);
    while (!tag.isLoaded) await new Promise(resume => setTimeout(resume));
    const seen = tag.getRootNode().innerText;
    const paths = ranges.map(range => tag.globalOffsetsToRelativeOffsets(range));
    const drawn = ranges.map(range => tag.createSpansByGlobalOffsets(range).map(each => each.textContent).join(""));
    return {seen, paths, drawn};
}"""


def test_our_offsets_in_random_pages_are_the_editors(page, site, studio):
    config, seeded, checked = f"<View>{KINDS['page'].tags}{KINDS['inline'].tags}</View>", random.Random(18), 0
    page.goto(f"{site.url}/projects/{create(studio, config, {'page': 'a', 'inline': 'a'})}/data?labeling=1")
    page.set_viewport_size({"width": 800, "height": 400})  # which is quicker to paint
    page.wait_for_function(_ARE_LOADED)
    for html, tag in product((random_page(seeded) for _ in range(_PAGES)), parse_config(config)):
        shown = tag.open(html)
        words = {found[0]: found.span() for found in WORD.finditer(shown.text)}
        ranges = [shown.position(*where)["globalOffsets"] for where in words.values()]
        theirs = page.evaluate(_IN_THE_EDITOR, [tag.name, html, ranges])
        assert theirs["drawn"] == list(words) == WORD.findall(theirs["seen"]), (tag.name, html)
        if max(shown.text, default="") <= "\uffff":  # the editor's own offsets in a node can be one short for an emoji
            assert [*map(shown.locate, theirs["paths"])] == list(words.values()), (tag.name, html)
        checked += len(words)
    assert checked > 10 * _PAGES
