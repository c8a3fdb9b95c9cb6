"""A project's settings as the fields of a form: in plain words, as they are shown, and as they come back."""

import json
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from flask import request

from ..backend.projects.schema import LabelSchema
from ..model import constants
from ..model.errors import PyramidError

Typed = list[str]
"""What a form sends under one name."""


class Field(NamedTuple):
    kind: Literal["flag", "share", "count", "choice", "shares", "labels", "people", "renames"]
    title: str
    help: str


FIELDS = {
    "threshold": Field(
        "share", "Suggest a span from a chance of", "A lower figure shows more spans, and more wrong ones."
    ),
    "thresholds": Field("shares", "Its own chance, in %", "Leave it empty for the figure above."),
    "hide_labels": Field("labels", "Never suggest", "The model still learns a label that is never suggested."),
    "nesting": Field("choice", "Spans inside other spans", "An example is “Rome” inside “Bank of Rome”."),
    "ranking": Field("flag", "Put the most useful tasks first", "The model then learns more from each task."),
    "preset": Field(
        "choice",
        "Kind of model",
        "By default it is chosen by the language of the texts. A change trains the model anew.",
    ),
    "retrain_every": Field("count", "Train again after this many annotations", "A higher number spares a busy server."),
    "self_training": Field(
        "flag", "Also learn from the open tasks", "It runs in the background, and helps most early on."
    ),
    "label_map": Field(
        "renames",
        "Renamed labels",
        "After you rename or merge labels in Label Studio, write one line for each, such as Town=Place. "
        "Earlier annotations then count under the new name.",
    ),
    "review_annotations": Field(
        "flag", "Check the annotations", "This finds disputes and possible errors, and measures the quality."
    ),
    "review_tab": Field(
        "flag", "List tasks with possible errors in Label Studio", "They get a tab in its Data Manager."
    ),
    "weigh_annotators": Field(
        "flag", "Let careless work count for less", "Without this, everyone has the same say in a dispute."
    ),
    "leave_out_random": Field(
        "flag", "Leave out labels that look random", "The model does not learn a run of such tasks."
    ),
    "leave_out_annotators": Field(
        "people", "Leave out the work of", "It is not learned or downloaded, unless it is marked as ground truth."
    ),
    "blind_share": Field(
        "share",
        "Share of check tasks that get no suggestions",
        "One task in ten is kept from training, to check the model. People tend to accept what they are shown, "
        "so showing nothing on some of those tasks gives an unflattered score.",
    ),
}


def shown(schema: LabelSchema) -> dict[str, Typed]:
    """The settings in force, as a browser would send them back unchanged."""
    options = schema.options
    own = {schema.current_name(label): share for label, share in options.thresholds.items()}
    as_typed: dict[str, Callable[[Any], Typed]] = {
        "flag": lambda is_on: ["on"] * is_on,
        "share": lambda share: [_percent(constants.THRESHOLD if share is None else share)],
        "count": lambda count: [str(count)],
        "choice": lambda choice: [choice or ""],
        "shares": lambda _: [_percent(own[label]) if label in own else "" for label in schema.labels],
        "labels": lambda labels: sorted(schema.labels.keys() & map(schema.current_name, labels)),
        "people": lambda ids: sorted({*map(str, ids)}),
        "renames": lambda pairs: ["\n".join(f"{old}={new}" for old, new in pairs.items())],
    }
    return {key: as_typed[field.kind](getattr(options, key)) for key, field in FIELDS.items()}


def sent() -> dict[str, Typed]:
    lists = {key: [each.replace("\r\n", "\n") for each in request.form.getlist(key)] for key in FIELDS}
    return {key: sorted(each) if FIELDS[key].kind in ("labels", "people") else each for key, each in lists.items()}


def edits() -> dict[str, Any]:
    """The settings whose fields differ from what the form showed, which it sends along as `was`."""
    try:
        was = dict(json.loads(request.form.get("was", "")))
    except (ValueError, TypeError, RecursionError):
        raise PyramidError("the form is not complete: load the page again") from None
    changes: dict[str, Any] = {}
    for key, typed in sent().items():
        try:
            changes |= {key: _value(key, typed)} if typed != was.get(key, typed) else {}
        except ValueError as error:
            raise PyramidError(f"“{FIELDS[key].title}” {error}") from None
    return changes


def _value(key: str, typed: Typed) -> Any:
    one = "".join(typed[:1]).strip()
    match FIELDS[key].kind:
        case "flag":
            return bool(typed)
        case "share":
            return _share(one, may_be_0=key == "blind_share")
        case "count":
            return _whole(one)
        case "choice":
            return one or None
        case "shares":
            pairs = zip(request.form.getlist("label"), typed, strict=False)
            return {label: _share(each) for label, each in pairs if each.strip()}
        case "labels":
            return typed
        case "people":
            return [*map(_whole, typed)]
    lines = [[part.strip() for part in line.partition("=")] for line in one.splitlines() if line.strip()]
    if wrong := next((parts for parts in lines if not all(parts)), None):
        raise ValueError(f"needs lines such as Town=Place, and has {''.join(wrong)!r:.100}")
    return {old: new for old, _, new in lines}


def _percent(share: float) -> str:
    return f"{100 * share:.6g}"


def _share(typed: str, may_be_0: bool = False) -> float:
    """What is between 0 and 1 may be meant as a share or as a percentage."""
    try:
        percent = float(typed.replace(",", ".").strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not (1 <= percent <= 100 or (may_be_0 and percent == 0)):
        raise ValueError(f"needs a percentage from {0 if may_be_0 else 1} to 100, such as 50, and has {typed!r:.100}")
    return round(percent / 100, 8)


def _whole(typed: str) -> int:
    if not (typed.isdecimal() and len(typed) <= 18):
        raise ValueError(f"needs a whole number, and has {typed!r:.100}")
    return int(typed)
