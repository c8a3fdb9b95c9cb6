"""A project's merged annotations, and its versions, as files that stand alone."""

import math
import uuid
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.projects.schema import LabelSchema
from ..backend.settings import Settings, version_name
from ..backend.store.database import Database
from ..backend.store.labelled import labelled_tasks
from ..backend.store.tables import ProjectRow, VersionRow
from ..formats import jsonl
from ..formats.entries import Record
from ..model.errors import PyramidError
from ..model.text.tokens import trimmed_spans
from .console import print_bytes, tell

if TYPE_CHECKING:
    from ..model.runtime.tagger import Tagger


def write_annotations(database: Database, key: str, out: Path | None) -> None:
    records: list[Record] = []
    left_out: Counter[str] = Counter()
    with database.read() as session:
        texts = LabelSchema.of(session.get_one(ProjectRow, key)).read(
            labelled_tasks(session, key), left_out, longest=math.inf
        )
    for text in sorted(texts, key=lambda text: text.task):
        document = text.document
        inside = [span for span in document.spans if 0 <= span.start <= span.end <= len(document.text)]
        left_out["outside the text"] += len(document.spans) - len(inside)
        spans = sorted(trimmed_spans(replace(document, spans=tuple(inside))))
        record = {"task": text.task, "text": document.text}
        record["spans"] = [{"start": span.start, "end": span.end, "label": span.label} for span in spans]
        records.append(record | ({"unknown_labels": sorted(document.unknown)} if document.unknown else {}))
    for reason, count in (+left_out).items():
        tell(f"warning: {count} span{'s' * (count != 1)} left out: {reason}")
    if out is None:
        print_bytes(jsonl.encode_lines(records))
        return
    if not out.parent.is_dir() or out.is_dir():
        raise PyramidError(f"cannot write {out}: name a file in a folder that exists")
    aside = out.with_name(f".{out.name}.{uuid.uuid4().hex}")
    try:
        aside.write_bytes(jsonl.encode_lines(records))
        aside.replace(out)
    finally:
        aside.unlink(missing_ok=True)
    print(f"Saved {len(records)} texts in {out}.")


def write_version(settings: Settings, database: Database, key: str, number: int | None, out: Path) -> int:
    """Returns the version's number: the one that serves, if none is given."""
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
        number = project.version if number is None else number
        row = session.get(VersionRow, (key, number))
    if row is None or row.pruned:
        raise PyramidError(f"project {key} has no model for {version_name(number)}: see `pyramid-ner status`")

    from ..model.runtime.tagger import Tagger

    tagger = Tagger.load(settings.version_dir(key, number), "cpu").renamed(LabelSchema.of(project).current_name)
    tagger.export(out, _card(tagger, row))
    return number


def _card(tagger: "Tagger", row: VersionRow) -> str:
    """Counts and scores only: none of the project's text."""
    encoders = [Path(name).name if Path(name).is_absolute() else name for name in tagger.encoders.parts]
    scores = ["It was not scored, as too few texts were held out."]
    if row.scores:
        scores = ["Exact match, on texts held out from its training:", ""]
        scores += ["| Label | Precision | Recall | F1 | Spans |", "|---|---|---|---|---|"]
        for name, each in (*row.scores["labels"].items(), ("All", row.scores)):
            scores.append(
                f"| {name} | {each['precision']:.3f} | {each['recall']:.3f} | {each['f1']:.3f} | {each['gold']} |"
            )
    return "\n".join(
        [
            f"# Nested entity model {version_name(row.number)}",
            "",
            f"Made by pyramid-ner on {datetime.fromtimestamp(row.created_at, UTC):%Y-%m-%d}, from {row.spans} spans in "
            f"{row.documents} texts. Its labels are {', '.join(tagger.labels)}.",
            "",
            *scores,
            "",
            "```python",
            "from pyramid_ner.model import Tagger",
            "",
            'spans = Tagger.load("this-folder").predict(["Some text."])[0]',
            "```",
            "",
            f"`encoders/` holds unchanged copies of {', '.join(encoders) or 'no encoder'}, whose own licences apply.",
            "It holds no text or phrase of the project, though any trained model may reveal something of its data.",
            "It lacks the server's phrase memory and tuned thresholds. Expect lower scores on other kinds of text.",
            "",
        ]
    )
