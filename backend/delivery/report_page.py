"""The report as one HTML file, which has no script and loads nothing."""

from datetime import UTC, datetime
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from ...model.review.advice import percent
from ...model.text import well_formed
from ...model.text.direction import direction
from .report import Report, counted


def as_html(report: Report) -> bytes:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined)
    environment.filters |= {"percent": percent, "counted": counted, "day": _day, "number": "{:,}".format}
    environment.filters["direction"] = direction
    template = environment.from_string((files(__package__) / "templates/report.html").read_text("utf-8"))
    return well_formed(template.render(report)).encode()


def _day(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
