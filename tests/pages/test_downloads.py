import io
import json
import zipfile

import pytest

from demo.project import unmark
from pyramid_ner.backend.projects.annotations import delete_tasks
from pyramid_ner.backend.projects.events import changing
from pyramid_ner.backend.projects.forgetting import clear_deleted, forget_project, forget_tasks
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.formats.writers import project
from pyramid_ner.formats.writers.registry import WRITERS
from pyramid_ner.model import Tagger
from pyramid_ner.pages.screens.downloads import FORMATS
from pyramid_ner.workers.jobs import deliver
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import key
from tests.pages.conftest import Lead


def made(lead, button="Prepare the data set", **fields):
    lead.open("downloads").press(button, **fields)
    lead.backend.runner.run(key(), JobKind.DELIVER)
    return lead.open("downloads")


def fetched(lead):
    return lead.follow("Download project").response


def files(lead):
    return [path for path in lead.backend.settings.downloads_dir(key()).rglob("*") if path.is_file()]


def test_every_format_has_a_name():
    assert FORMATS.keys() == WRITERS.keys()


def test_data_set_is_what_export_writes(with_token, studio):
    (lead := with_token).backend.send(studio.annotate(unmark("To {P Rome}")))
    studio.add("From Rome")
    response = fetched(made(lead, tasks="all"))
    written = invoke("export", "--all", "--project", 1, "--data-dir", lead.backend.settings.data_dir).stdout
    assert response.text == written and json.loads(written.splitlines()[1])["labelled_by"] == "model"
    assert response.headers["Content-Disposition"] == "attachment; filename=project-1-dataset.jsonl"


def test_split_comes_as_a_zip_and_the_report_names_nobody(lead):
    lead.backend.annotate(corpus.many(20))
    packed = zipfile.ZipFile(io.BytesIO(fetched(made(lead, format="conll", split="80/10/10")).data))
    assert {name.rpartition("/")[2] for name in packed.namelist()} >= {"train.conll", "dev.conll", "test.conll"}
    assert "People labelled 20 tasks" in fetched(made(lead, "Prepare the report")).text


def test_model_loads_from_its_zip(trained, make_backend, tmp_path):
    lead = Lead(make_backend(jobs="deliver"))
    zipfile.ZipFile(io.BytesIO(fetched(made(lead, "Prepare the model")).data)).extractall(tmp_path / "out")
    (spans,) = Tagger.load(tmp_path / "out/project-1-model").predict([text := "We flew to Paris last week."])
    assert corpus.phrases(text, spans) == {("Paris", "Place")}


def test_failure_is_shown_with_its_cause_and_holds_up_no_other(lead):
    lead.backend.annotate(corpus.many(3))
    lead.open("downloads").press("Prepare the data set", split="80/10/10", group_by="ward")
    assert "could not be made" in made(lead).text and "ward" in lead.text and len(files(lead)) == 1
    assert lead.backend.due().count((key(), JobKind.DELIVER)) == 0


def test_double_order_makes_one_and_a_cancelled_one_is_not_stored(lead, monkeypatch):
    lead.backend.annotate(corpus.many(3))
    assert (
        len(lead.open("downloads").press("Prepare the data set").press("Prepare the data set").page.css(".steps li"))
        == 1
    )
    export = project.export

    def cancelled(*arguments, **options):
        assert lead.open("downloads").page.css("progress")
        lead.press("Cancel")
        return export(*arguments, **options)

    monkeypatch.setattr(project, "export", cancelled)
    lead.backend.runner.run(key(), JobKind.DELIVER)
    assert "Nothing is prepared" in lead.open("downloads").text and files(lead) == []


@pytest.mark.parametrize("cause", ["forget", "forget all", "deletion", "age", "removal"])
def test_file_goes_when_a_text_in_it_is_erased_or_it_is_old(lead, clock, cause):
    (backend := lead.backend).annotate(corpus.many(3))
    address = made(lead).page.css_first("a.primary").attributes["href"].removeprefix(".")
    if cause == "forget":
        forget_tasks(backend.settings, backend.database, key(), [1])
    elif cause == "forget all":
        forget_project(backend.settings, backend.database, key())
    elif cause == "removal":
        lead.press("Remove")
    else:
        backend.send(messages.event("TASKS_DELETED", tasks=[{"id": 1}])) if cause == "deletion" else clock(25 * 3600)
        backend.make_due("sync")
        backend.runner.run(key(), JobKind.SYNC)
    assert files(lead) == [] and backend.http.get(address).mimetype == "text/html"


def test_version_that_is_erased_while_it_is_copied_is_not_delivered(trained, make_backend, monkeypatch):
    backend = (lead := Lead(make_backend(jobs="deliver"))).backend
    with changing(backend.database, key()) as (session, locked):  # the first half of an erasure
        delete_tasks(session, locked, [task.id for task in backend.stored()], forget=True)
    pack = deliver._as_one_file

    def overtaken(folder, compress):
        clear_deleted(backend.settings, backend.database, key())
        return pack(folder, compress)

    monkeypatch.setattr(deliver, "_as_one_file", overtaken)
    made(lead, "Prepare the model")
    assert files(lead) == []
    backend.runner.run(key(), JobKind.DELIVER)
    assert "has no model" in lead.open("downloads").text


def test_deletion_withdraws_earlier_downloads_at_once_and_no_later_one(lead, monkeypatch):
    (backend := lead.backend).annotate(corpus.many(3))
    made(lead).backend.send(messages.event("TASKS_DELETED", tasks=[{"id": 1}]))
    is_offered = "Nothing is prepared" not in lead.open("downloads").text
    monkeypatch.setattr(type(backend.database), "scrub", lambda *_: False)  # a long job is reading
    clear_deleted(backend.settings, backend.database, key())
    made(lead)
    clear_deleted(backend.settings, backend.database, key())
    assert (is_offered, len(files(lead))) == (False, 1)
