"""A lead's round in Chromium, on a real Label Studio."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from demo.project import create_project
from pyramid_ner.backend.labelstudio import review_tab
from pyramid_ner.backend.labelstudio.connect import connect
from pyramid_ner.backend.labelstudio.disconnect import disconnect
from tests import corpus
from tests.browser import draw, photograph
from tests.conftest import ALL_JOBS

pytestmark = pytest.mark.label_studio


@pytest.mark.long
def test_lead_goes_from_the_page_to_a_flagged_task_corrects_it_and_sees_the_finding_go(
    make_backend, site, login, studio, page
):
    backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token, jobs=ALL_JOBS)
    documents = [each for each in corpus.documents()[:20] for _ in range(2)]
    slips = {2: documents[2], 10: documents[10]}  # "We flew to Paris", and to Rome
    documents = [replace(each, spans=()) if at in slips else each for at, each in enumerate(documents)]
    documents += corpus.many(8)
    project = create_project(studio, "Reviewed", documents, len(documents))
    tasks = [task for each in studio.tasks(project) for task in each]
    corrected, dismissed = (tasks[at].id for at in slips)

    def tabs():
        views = studio.request("GET", "/api/dm/views/", params={"project": project})
        listed = (studio.request("GET", "/api/tasks/", params={"view": each["id"]})["tasks"] for each in views)
        return {
            each["data"]["title"]: {task["id"] for task in found} for each, found in zip(views, listed, strict=True)
        }

    def skip_to(task):
        page.get_by_role("link", name="Possible errors").click()
        while f"Task {task} " not in page.locator("#item .apart").inner_text():
            with page.expect_navigation():
                page.keyboard.press("s")

    with backend.listening() as url:
        list(connect(studio, project, url, None, ranked=False))
        backend.http.post("/", data={"project": project, "action": "train"})
        backend.work()
        assert tabs()["Default"] == {task.id for task in tasks} > tabs()[review_tab.TITLE] >= {corrected, dismissed}
        assert [task for each in studio.tasks(project) for task in each] == tasks

        lead = page.context
        lead.route(lambda at: not at.startswith((f"{site.url}/", f"{url}/")) or "heidi" in at, lambda r: r.abort())
        page.unroute_all()
        page.goto(url)
        page.get_by_role("link", name="Reviewed").click()
        page.get_by_role("link", name="Annotators").click()
        expect(page.get_by_role("rowheader", name=login.email)).to_be_visible()
        expect(page.locator("main")).not_to_contain_text(re.compile("team|others|each other"))
        page.get_by_role("link", name="Review").click()
        with lead.expect_page() as opened:
            page.get_by_role("link", name="List their tasks in Label Studio").click()
        expect(opened.value.get_by_text(slips[2].text)).to_have_count(1)
        expect(opened.value.get_by_text("Default")).to_be_visible()
        photograph(opened.value, "review-tab")
        opened.value.close()

        skip_to(corrected)
        with lead.expect_page() as opened:
            page.keyboard.press("o")
        editor = opened.value
        expect(editor.locator(".lsf-htx-richtext")).to_have_text(slips[2].text)
        draw(editor, slips[2], "Paris", "Place")
        with editor.expect_response(
            lambda response: response.request.method == "PATCH" and "/annotations" in response.url
        ):
            editor.get_by_role("button", name="submit").click()
        editor.close()

        skip_to(dismissed)
        page.get_by_role("button", name="Dismiss").dblclick(delay=150)
        page.get_by_role("link", name="Decisions").click()
        expect(page.get_by_role("button", name="Undo")).to_have_count(1)
        backend.work()
        assert tabs()[review_tab.TITLE].isdisjoint({corrected, dismissed})
        views = studio.request("GET", "/api/dm/views/", params={"project": project})
        (ours,) = (each for each in views if each["data"]["title"] == review_tab.TITLE)
        for method, path, title in (("PATCH", f"{ours['id']}/", "Renamed"), ("POST", "", "A copy")):
            body = {"project": project, "data": ours["data"] | {"title": title}}
            studio.request(method, f"/api/dm/views/{path}", json=body)
        list(disconnect(studio, project, url))
    assert set(tabs()) == {"Default", "A copy"}
