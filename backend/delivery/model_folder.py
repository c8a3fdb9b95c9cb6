"""A project's version as a model folder that stands alone."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.orm import undefer

from ...model import constants
from ...model.errors import PyramidError
from ...model.review.advice import detail_rows
from ...model.scoring.features import SIDES
from ...model.scoring.fitting import of_a_project
from ...model.scoring.scorer import Scorer
from ..projects.concepts import LearnedConcepts
from ..projects.schema import LabelSchema
from ..projects.scorer_rows import latest_rows
from ..settings import Settings, version_name
from ..store import Database, ProjectRow, VersionRow
from ..store.decisions import phrase_rules

if TYPE_CHECKING:
    from ...model.runtime.tagger import Tagger


def write_version(settings: Settings, database: Database, key: str, number: int | None, out: Path) -> int:
    """Returns the version's number: the one that serves, if none is given."""
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
        number = project.version if number is None else number
        row = session.get(VersionRow, (key, number), options=[undefer(VersionRow.lineage)])
        rows, decided = latest_rows(session, project), phrase_rules(session, key)
    if row is None or row.pruned:
        raise PyramidError(f"project {key} has no model for {version_name(number)}: see `pyramid-ner status`")

    from ...model.runtime.folder import holds_model
    from ...model.runtime.tagger import Tagger

    if holds_model(out) and not (out / "encoders").is_dir():
        raise PyramidError(f"{out} holds a model that is no earlier export: choose another folder, or delete that one")
    tagger = Tagger.load_moved(settings.version_dir(key, number), "cpu", settings.locate)
    schema = LabelSchema.of(project)
    tagger = tagger.renamed(schema.current_name)
    if rows:  # only the weights of the features that all projects have, as the others name its sources
        weights = of_a_project([*rows.values()]).weights
        tagger.set_scorer(Scorer(weights={name: weights[name] for name in SIDES}))
        tagger.set_threshold(constants.THRESHOLD)
    tagger.set_decided(decided.renamed(schema.current_name))
    if schema.options.nesting:
        tagger.set_nesting_policy(schema.options.nesting)
    with database.read() as session:
        tagger.set_linking(LearnedConcepts().update(session, project, schema))
    tagger.export(out, _card(tagger, row))
    return number


def _card(tagger: "Tagger", row: VersionRow) -> str:
    """Counts and scores only: none of the project's text."""
    encoders = [Path(name).name if Path(name).is_absolute() else name for name in tagger.encoders.parts]
    scores = ["It has not been scored on this project's texts."]
    if row.scores:
        scores = ["Exact match, on texts held out from its training:", ""]
        scores += ["| Label | Precision | Recall | F1 | 95% interval | Spans |", "|---|---|---|---|---|---|"]
        for name, each in (*row.scores["labels"].items(), ("All", row.scores), *detail_rows(row.scores)):
            figures = " | ".join(f"{each[key]:.3f}" for key in ("precision", "recall", "f1"))
            interval = " to ".join(f"{end:.3f}" for end in each.get("f1_interval", ()))
            scores.append(f"| {name} | {figures} | {interval} | {each['gold']} |")
    table, day = "\n".join(scores), datetime.fromtimestamp(row.created_at, UTC).date()
    past = f"Its training covers {row.spans} spans in {row.documents} texts of the project, as they were on that day."
    if row.decision == "imported":
        past = "It was imported into the project as it is, and what it was trained on is not known."
    elif row.lineage.get("base"):
        past += " It continues an imported model, and what that was trained on is not known."
    else:
        past += " It may also have learned from annotations that had been changed or deleted by then."
    if others := len(row.lineage.get("open_texts", ())):
        past += f" It also learned from {others} texts of open tasks, which models had labelled."
    if decided := len(tagger.decided.rules):
        past += (
            f" It follows {decided} decisions that a phrase always has a label, or never any, and keeps them as hashes."
        )
    gives = [f"Its labels are {', '.join(tagger.labels)}."] if tagger.labels else []
    if tagger.chooser:
        gives.append(f"It chooses {', '.join(tagger.chooser.classes.columns)} for a whole text, in `annotate`.")
    if tagger.linking:
        gives.append(
            "It gives spans their concepts, in `annotate`. `concepts/` holds any vocabulary, whose own licence applies,"
            " and the links that people had made by the time of the export. It has the trigrams of each linked phrase"
            " as hashes, from which the phrase can be worked out, and without a vocabulary the ids and names as typed."
        )
    unlisted = "annotated text" if tagger.linking else "annotated text or phrase"
    return f"""# Nested entity model {version_name(row.number)}

This version dates from {day}. {past}
{" ".join(gives)}

{table}

```python
from pyramid_ner.model import Tagger

spans = Tagger.load("this-folder").predict(["Some text."])[0]
```

`encoders/` holds copies of {", ".join(encoders) or "no encoder"}, whose own licences apply.
The folder lists no {unlisted}, but trained weights can reveal something of what they were trained on.
It lacks the server's phrase memory and other sources. Expect lower scores on other kinds of text.
"""
