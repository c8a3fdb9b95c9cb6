"""The sample texts, and a Label Studio project made of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.backend.labelstudio.config import parse_config
from pyramid_ner.backend.labelstudio.details import detail_results
from pyramid_ner.model.text.spans import Document

from .markup import read_line, read_lines

LABELLED = 30
CONFIG = """<View>
  <Labels name="label" toName="text">
    <Label value="Place" background="#2e9e4f"/>
    <Label value="Organisation" background="#2f6fde"/>
    <Label value="Facility" background="#e08a00"/>
    <Label value="Event" background="#b03ad1"/>
  </Labels>
  <Text name="text" value="$text" granularity="word" showLabels="true"/>
  <Style>
    .lsf-htx-richtext { font-size: 17px; line-height: 3 }
    .htx-highlight { padding: 8px 3px; border-radius: 5px }
    .htx-highlight .htx-highlight { padding: 2px 3px }
  </Style>
</View>"""

GLOSSARY = Path(__file__).with_name("glossary.csv")
_SAMPLES = Path(__file__).with_name("samples.txt")
_LABELS = {"P": "Place", "O": "Organisation", "F": "Facility", "E": "Event"}
_DESCRIPTION = "Invented sentences. The first {} are model-labelled; correct the suggestions on the rest."


def unmark(line: str) -> Document:
    """Read a line such as `The {O Bank of {P Canada}}`."""
    return read_line(line, _LABELS)


def annotators() -> dict[str, list[Document]]:
    """Two sets of labels, by their names. The second is for some of the same texts, and differs in places."""
    second = read_lines(_SAMPLES.with_name("second.txt"), _LABELS)
    return {"Annotator A": samples()[:LABELLED], "Annotator B": second}


def samples() -> list[Document]:
    return read_lines(_SAMPLES, _LABELS)


def create_project(
    studio: LabelStudio,
    title: str,
    documents: Sequence[Document],
    labelled: int,
    config: str = CONFIG,
    work: Mapping[str, Sequence[Document]] = {},
) -> int:
    """Returns the id of a new project that has those tasks."""
    fields = {"title": title, "description": _DESCRIPTION.format(labelled), "label_config": config}
    project: int = studio.request("POST", "/api/projects/", json=fields)["id"]
    studio.request("POST", f"/api/projects/{project}/import", json=as_tasks(studio, documents, labelled, config, work))
    return project


def as_tasks(
    studio: LabelStudio,
    documents: Sequence[Document],
    labelled: int,
    config: str,
    work: Mapping[str, Sequence[Document]],
) -> list[dict[str, Any]]:
    """The documents to import, the first `labelled` of them with their spans.

    With `work`, the labels are instead those of these annotators, who are added to Label Studio as model-labelled.
    """
    tasks: list[dict[str, Any]] = [{"data": {"text": each.text}} for each in documents]
    for task, document in zip(tasks[:labelled], () if work else documents, strict=False):
        task["annotations"] = [_annotation(document, config)]
    by_text = {task["data"]["text"]: task for task in tasks}
    for name, own in work.items():
        author = {"completed_by": _user(studio, name), "ground_truth": False}
        for document in own:
            by_text[document.text].setdefault("annotations", []).append(_annotation(document, config) | author)
    return tasks


def _annotation(document: Document, config: str) -> dict[str, Any]:
    shown = parse_config(config)[0].open(document.text)
    regions = shown.to_results(document.spans)
    results = [*regions, *detail_results(shown, regions, document.details)]
    return {"result": [{key: value for key, value in each.items() if key != "score"} for each in results]}


def _user(studio: LabelStudio, name: str) -> int:
    """An account without a password, to which nobody can log in."""
    email = f"{name.lower().replace(' ', '-')}@example.com"
    known = [each for each in studio.request("GET", "/api/users/") if each["email"] == email]
    fields = {"email": email, "username": email, "first_name": name, "last_name": "(model-labelled)"}
    return int((known[0] if known else studio.request("POST", "/api/users/", json=fields))["id"])
