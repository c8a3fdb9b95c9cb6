"""Figures and the backend's terms as a lead reads them."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import cycle
from typing import Any

from markupsafe import Markup, escape

from ..backend.delivery.report import counted
from ..backend.projects.review import finds_nothing
from ..model.review import advice
from ..model.text.direction import direction

VERDICTS = {
    "promoted": "Put to use",
    "unjudged": "Put to use without a check",
    "imported": "Imported",
    "rejected": "Not used",
    "held": "Not used",
    "unfinished": "Not finished",
}


def sentence(message: str) -> Markup:
    """With a capital and a full stop, and with what stands in backticks as code, unless it is quoted."""
    text = str(escape(message[:1].upper() + message[1:] if message.partition(" ")[0].isalpha() else message))
    text = re.sub(r"“[^”]*”|`([^`]+)`", lambda found: f"<code>{found[1]}</code>" if found[1] else found[0], text)
    return Markup(text + "." * (not message.endswith((".", "?"))))


def chance(share: float) -> str:
    """No estimate is certain."""
    return "Under 1%" if share < 0.01 else "Over 99%" if 0.99 < share < 1 else advice.percent(share)


def size(octets: int) -> str:
    return f"{octets / 1e6:,.1f} MB" if octets >= 1e6 else f"{max(octets / 1e3, 1):.0f} kB"


def column_names(headers: Sequence[str]) -> Callable[[], Markup]:
    """Each call names the next cell's column. A narrow screen shows a row as a list, with those names."""
    names: Iterator[str] = cycle(headers[1:])
    return lambda: Markup('data-name="{}"').format(next(names))


FILTERS: dict[str, Callable[..., Any]] = {
    "percent": advice.percent,
    "chance": chance,
    "f1": lambda score: advice.percent(score["f1"], score.get("f1_interval")) if score else advice.percent(None),
    "moment": lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M"),
    "number": "{:,}".format,
    "counted": counted,
    "direction": direction,
    "sentence": sentence,
    "size": size,
}
GLOBALS = {"advice": advice, "finds_nothing": finds_nothing, "column_names": column_names, "VERDICTS": VERDICTS}
