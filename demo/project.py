"""The sample texts, and a Label Studio project made of them."""

from collections.abc import Sequence
from pathlib import Path

from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.formats.entries import Entry, Place
from pyramid_ner.formats.labelstudio.write_tasks import to_tasks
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

_SAMPLES = Path(__file__).with_name("samples.txt")
_LABELS = {"P": "Place", "O": "Organisation", "F": "Facility", "E": "Event"}
_DESCRIPTION = "Invented sentences. The first {} are model-labelled; correct the suggestions on the rest."


def unmark(line: str) -> Document:
    """Read a line such as `The {O Bank of {P Canada}}`."""
    return read_line(line, _LABELS)


def samples() -> list[Document]:
    return read_lines(_SAMPLES, _LABELS)


def create_project(
    studio: LabelStudio, title: str, documents: Sequence[Document], labelled: int, config: str = CONFIG
) -> int:
    """Import the documents, the first `labelled` of them with their spans. Returns the project's id."""
    fields = {"title": title, "description": _DESCRIPTION.format(labelled), "label_config": config}
    project: int = studio.request("POST", "/api/projects/", json=fields)["id"]
    entries = [Entry.of_document(Place(_SAMPLES), each, {}) for each in documents[:labelled]]
    tasks = [*to_tasks(entries), *({"data": {"text": each.text}} for each in documents[labelled:])]
    studio.request("POST", f"/api/projects/{project}/import", json=tasks)
    return project
