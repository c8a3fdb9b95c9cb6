"""Relations and attributes in the real editor."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from demo import notes
from demo.project import create_project
from pyramid_ner.backend.labelstudio.connect import connect
from tests import clinic
from tests.browser import draw, gold, photograph, shown, submit
from tests.commands import invoke
from tests.needs import eventually

pytestmark = pytest.mark.label_studio

NEXT = clinic.read("We saw {E rose} from {D Oslo}. | 2 causes 1, 1 polarity=present")


@pytest.fixture
def annotating_next(page, site, studio, login, make_backend):
    """Opens `NEXT` in the editor once a model has learned the clinic's other texts, and submits it after the block."""

    @contextmanager
    def annotating(title, config):
        known = [each for each in clinic.documents() if each.text != NEXT.text]
        project = create_project(studio, title, [*known, NEXT], len(known), config)
        backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token)
        key = studio.project(project).key
        with backend.listening() as url:
            list(connect(studio, project, url, None, ranked=False))
            eventually(lambda: backend.work() or backend.status(key)["model_version"] != "v0", 120)
            page.goto(f"{site.url}/projects/{project}/data?labeling=1")
            yield backend, key
            submit(page)
            eventually(lambda: backend.status(key)["annotations"] > len(known))

    return annotating


@pytest.mark.long
def test_suggested_relation_and_attribute_are_submitted_unchanged_and_exported(page, annotating_next):
    with annotating_next("Relations", clinic.CONFIG) as (backend, key):
        assert shown(page, NEXT) == gold(NEXT)
        expect(page.locator("svg.relations-overlay")).to_contain_text("causes")
        page.get_by_role("treeitem", name="Effect rose").click()
        expect(page.locator("input[name=present]")).to_be_checked()
        photograph(page, "relations")

    saved = backend.status(key)["work_saved"]
    assert (saved["edits"], saved["relations"]["accepted"], saved["attributes"]["accepted"]) == (0, 1, 1)
    last = json.loads(
        invoke("export", "--project", key, "--data-dir", backend.settings.data_dir).stdout.splitlines()[-1]
    )
    assert (last["text"], last["relations"]) == (NEXT.text, [{"head": 1, "tail": 0, "label": "causes"}])
    assert last["spans"] == [
        {"start": 7, "end": 11, "label": "Effect", "attributes": {"polarity": ["present"]}},
        {"start": 17, "end": 21, "label": "Drug"},
    ]


def test_relation_and_attribute_marked_by_mouse_are_exported(page, site, studio, make_backend):
    project, backend = create_project(studio, "By mouse", [NEXT], 0, clinic.CONFIG), make_backend()
    key = studio.project(project).key
    with backend.listening() as url:
        list(connect(studio, project, url, None, ranked=False))
        page.goto(f"{site.url}/projects/{project}/data?labeling=1")
        expect(page.locator(".lsf-htx-richtext")).to_have_text(NEXT.text)
        draw(page, NEXT, "rose", "Effect")
        draw(page, NEXT, "Oslo", "Drug")
        page.get_by_role("treeitem", name="Effect rose").click()
        page.locator("input[name=present]").click()
        page.get_by_role("treeitem", name="Drug Oslo").click()
        page.get_by_role("button", name="Create Relation").click()
        page.locator(".htx-highlight", has_text="rose").click()
        submit(page)
        eventually(lambda: backend.status(key)["annotations"], 30)
    row = json.loads(invoke("export", "--project", key, "--data-dir", backend.settings.data_dir).stdout)
    assert row["relations"] == [{"head": 1, "tail": 0, "label": ""}]
    assert [each.get("attributes") for each in row["spans"]] == [{"polarity": ["present"]}, None]


@pytest.mark.long
def test_attribute_in_a_labels_tag_shows_without_a_click_and_is_changed_by_mouse(page, annotating_next):
    config = notes.CONFIG.replace("Symptom", "Effect").replace(
        '<Label value="n', '<Label value="present"/><Label value="n'
    )
    with annotating_next("No click", config) as (backend, key):
        expect(region := page.get_by_role("treeitem", name="rose")).to_contain_text("present")
        photograph(page, "attribute-without-a-click")
        region.click()
        page.locator(".lsf-label", has_text="negated").click()
        expect(region).to_contain_text("negated")

    exported = invoke("export", "--project", key, "--data-dir", backend.settings.data_dir).stdout
    assert json.loads(exported.splitlines()[-1])["spans"] == [
        {"start": 7, "end": 11, "label": "Effect", "attributes": {"polarity": ["negated"]}},
        {"start": 17, "end": 21, "label": "Drug"},
    ]
