import json
import shutil

import html5lib
import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import decisions
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.store import ReviewRow
from pyramid_ner.model import PyramidError
from tests import corpus, messages
from tests.commands import invoke
from tests.conftest import ALL_JOBS, open_backend
from tests.messages import annotated, key

ROME = unmark("The {O Bank of {P Rome}}")


@pytest.fixture
def report(tmp_path):
    def run(*flags):
        """The JSON, and the words of the page."""
        out = tmp_path / "report.html"
        done = invoke("report", "--project", 1, "--data-dir", tmp_path / "data", "--json", "--out", out, *flags)
        page = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(out.read_text())
        assert not [each for each in page.iter() if each.tag in ("script", "img") or {"src", "href"} & {*each.attrib}]
        run.stderr = done.stderr
        return json.loads(done.stdout), " ".join("".join(page.find("body").itertext()).split())

    return run


@pytest.fixture(scope="module")
def reviewed_folder(tmp_path_factory, preset_file):
    backend = open_backend(data_dir=tmp_path_factory.mktemp("reported"), preset=str(preset_file), jobs=ALL_JOBS)
    backend.send(*(annotated(n, given, at=n, completed_by=who) for n, (who, _, given) in enumerate(corpus.team(60), 1)))
    for task, place in ((100, "Zanzibar"), (101, "Timbuktu")):
        for who, label in ((1, "P"), (2, "E")):
            backend.send(
                annotated(10 * task + who, unmark(f"Secretly to {{{label} {place}}}"), task=task, completed_by=who)
            )
    backend.train()
    with backend.database.write() as session:
        row = session.get(ReviewRow, key())
        named = [each | {"name": f"user{each['id']}@example.com"} for each in row.summary["annotators"]]
        row.summary = row.summary | {"annotators": named}
    disputes = backend.http.get("/api/projects/1/review").json["disputes"]
    decisions.accept(backend.database, key(), [each["options"][0]["id"] for each in disputes if each["task"] == 101])
    decisions.decide_phrase(backend.database, key(), "<b>today", None)
    backend.database.engine.dispose()
    return backend.settings.data_dir


@pytest.fixture
def reviewed(reviewed_folder, tmp_path, make_backend):
    shutil.copytree(reviewed_folder, tmp_path / "data")
    return make_backend(jobs=ALL_JOBS)


def test_counts_are_of_the_merged_annotations_and_of_label_studios_tasks(backend, studio, report):
    backend.send(studio.annotate(ROME), studio.annotate(ROME, lead_time=None, updated_by=None))
    backend.send(
        annotated(9, ROME, task=1, completed_by=2),
        annotated(10, unmark("The Bank of {P Rome}"), task=1, completed_by=3),
    )
    backend.send(studio.annotate(ROME, was_cancelled=True))
    studio.add("Open")
    made, page = report()
    assert made["tasks"] == {"total": 4, "annotated": 2, "open": 1}
    assert made["annotated"] == {"texts": 2, "words": 8, "spans": 4}
    assert [(name, each["spans"]) for name, each in made["labels"].items()] == [
        ("Organisation", 2),
        ("Place", 2),
        ("Event", 0),
        ("Facility", 0),
    ]
    assert [(each["id"], each["tasks"]) for each in made["annotators"]] == [(None, 1), (1, 1), (2, 1), (3, 1)]
    assert (made["agreement"]["f1"], made["agreement"]["tasks"]) == (pytest.approx(0.8), 1)
    assert (made["quality"], made["model"], made["decisions"]) == (None, None, [])
    for words in ("People labelled 2 of the 4 tasks", "1 had not been worked on", "has not been measured", "no model"):
        assert words in page


@pytest.mark.parametrize("why", ["LABEL_STUDIO_API_KEY", "is another project"])
def test_without_label_studio_it_says_that_the_other_tasks_are_not_known(backend, studio, report, monkeypatch, why):
    event = messages.event("PROJECT_UPDATED")
    if why == "LABEL_STUDIO_API_KEY":
        monkeypatch.delenv(why)
    else:
        event["project"]["created_at"] = messages.moment(5)
    backend.send(event)
    made, page = report()
    assert made["tasks"] == {"total": None, "annotated": 0, "open": None} and why in report.stderr
    assert "the number of other tasks is not known" in page and "127.0.0.1" not in page + json.dumps(made)


def test_dispute_between_imported_annotations_is_listed(make_backend, report):
    backend = make_backend(jobs=ALL_JOBS)
    for who, label in ((1, "P"), (2, "E")):
        backend.send(
            annotated(who, unmark(f"To {{{label} Rome}}"), task=1, completed_by=who, lead_time=None, updated_by=None)
        )
    backend.make_due("review")
    backend.runner.run(key(), JobKind.REVIEW)
    made, page = report()
    assert made["open_disputes"] == 1 and page.count("by an import") == 2


def test_users_text_stays_text(backend, report):
    event = annotated(1, ROME, config=CONFIG.replace('"Event"', '"&lt;img src=x&gt;" hint="&lt;script&gt;"'))
    event["project"]["title"] = "</title><script>{{ 7 * 7 }}"
    backend.send(event)
    page = report()[1]
    assert "</title><script>{{ 7 * 7 }}" in page and "<img src=x><script>" in page


def test_a_file_of_data_is_not_replaced_and_no_flag_gives_the_first_sentences(backend, tmp_path):
    backend.annotate([ROME])
    command = "report", "--project", 1, "--data-dir", tmp_path / "data"
    with pytest.raises(PyramidError, match=r"name a file that ends in \.html"):
        invoke(*command, "--out", tmp_path / "all.jsonl")
    assert invoke(*command).stdout.startswith("People labelled 1 task, and marked 2 spans in them.\n")


@pytest.mark.slow
def test_report_has_the_quality_what_is_open_the_decisions_and_the_model(reviewed, report):
    (made, page), status = report(), reviewed.status()
    assert made["quality"] == status["quality"] and f"{status['quality']['f1']:.0%}" in page
    assert (made["model"]["version"], made["open_disputes"]) == (status["model_version"], 1)
    assert made["open_findings"] == status["review"]["open_findings"] and made["findings"]
    assert [each["task"] for each in made["disputes"]] == [100] and "1 dispute" in page
    assert all(each["about"] in page for each in made["decisions"]) and "“<b>today” is never marked" in page


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--names"], ["--quotes"]])
def test_names_and_the_tasks_words_are_given_only_if_asked_for(reviewed, report, flags):
    made, page = report(*flags)
    for whole in (json.dumps(made), page):
        assert ("example.com" in whole) == ("--names" in flags)
        assert {word in whole for word in ("Secretly", "Zanzibar", "Timbuktu", "Council")} == {"--quotes" in flags}
