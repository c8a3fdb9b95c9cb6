"""`evaluate --errors`: one page that stands alone, with the wrong spans in context, by kind and label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.entries import Entry, Place
from ..formats.writers import saving
from ..model.errors import PyramidError
from ..model.text import Span
from ..model.text.direction import direction
from ..model.text.mistakes import Kind, Mistake, mistakes
from .console import printable, tell

_KINDS: dict[Kind, tuple[str, str]] = {
    "missed": ("Missed", "The file has a span that the model did not find."),
    "spurious": ("Spurious", "The model found a span that the file does not have."),
    "wrong_label": ("Wrong label", "The model found the span, and gave it another label."),
    "wrong_boundary": ("Wrong boundary", "The model found a span with the right label, and another start or end."),
}
_CONTEXT_CHARACTERS = 60
_QUOTED_CHARACTERS = 300  # of a span; a longer one loses its middle


class _Quote(NamedTuple):
    is_gold: bool
    span: Span
    before: str
    words: str
    after: str


class _Row(NamedTuple):
    place: Place
    direction: str
    quotes: list[_Quote]  # of the gold span, the one found, or both


def check_path(path: Path | None) -> None:
    """Before the model is run, so that a slip costs neither that time nor a file of data."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise PyramidError(f"the errors are a web page: name a file that ends in .html, not {path}")
    if path:
        saving.check_path(path, is_folder=False)


def save(
    path: Path, title: str, entries: Sequence[Entry], found: Sequence[Sequence[Span]], figures: dict[str, Any]
) -> None:
    """`figures` are those of `Evaluation.as_dict`, with the labels'."""
    from jinja2 import Environment

    groups: dict[Kind, dict[tuple[str, ...], list[_Row]]] = {kind: defaultdict(list) for kind in _KINDS}
    by_label: dict[str, Counter[Kind]] = defaultdict(Counter)
    for entry, spans in zip(entries, found, strict=True):
        for mistake in mistakes(document := entry.document, spans):
            labels = tuple(dict.fromkeys(span.label for span in mistake.spans))
            groups[mistake.kind][labels].append(_row(entry.place, document.text, mistake))
            by_label[labels[0]][mistake.kind] += 1
    sections = {
        kind: sorted(((labels, _commonest_first(rows)) for labels, rows in each.items()), key=lambda g: -len(g[1]))
        for kind, each in groups.items()
    }
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    template = environment.from_string((files(__package__) / "templates/errors.html").read_text("utf-8"))
    totals = sum(by_label.values(), Counter[Kind]())
    values = {"kinds": _KINDS, "sections": sections, "by_label": by_label, "totals": totals, "figures": figures}
    saving.save({path: [template.render(values, title=title, texts=len(entries)).encode()]})
    tell(f"Saved {totals.total()} error{'s' * (totals.total() != 1)} in {path}.")


def _commonest_first(rows: list[_Row]) -> list[_Row]:
    """The same words together, as one cause often lies behind them."""
    counts = Counter(row.quotes[0].words for row in rows)
    return sorted(rows, key=lambda row: (-counts[row.quotes[0].words], row.quotes[0].words))


def _row(place: Place, text: str, mistake: Mistake) -> _Row:
    first = max(0, min(span.start for span in mistake.spans) - _CONTEXT_CHARACTERS)
    stop = max(span.end for span in mistake.spans) + _CONTEXT_CHARACTERS
    quotes = []
    for span in mistake.spans:
        before, after = "…" * bool(first) + text[first : span.start], text[span.end : stop] + "…" * (stop < len(text))
        quotes.append(_Quote(span is mistake.gold, span, *map(_shown, (before, text[span.start : span.end], after))))
    return _Row(place, direction(text[first:stop]), quotes)


def _shown(text: str) -> str:
    if len(text) > _QUOTED_CHARACTERS:
        text = f"{text[: _QUOTED_CHARACTERS // 2]} … {text[-_QUOTED_CHARACTERS // 2 :]}"
    return printable(text.translate(str.maketrans("\t\r\n", "   ")))
