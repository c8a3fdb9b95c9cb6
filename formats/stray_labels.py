"""Noticing labels in a form that no reader knows, so that such a file is not taken for unlabelled text."""

import json
import re
from collections import Counter

from .entries import Place, Record, Report
from .tags import is_tag_name

_NOT_LABELS = {"text", "tokens", "sentences", "unknown_labels", "choices"}
_has_offsets = re.compile(r"""[\[{(].*[\[,:(]\s*\d|\b[BI]-\w+\W+(O|[BI]-\w+)\b|\bO\W+[BI]-\w""", re.DOTALL).search
_has_labelled_offsets = re.compile(
    r"""(?=.*\[\s*\{)(?=.*["'](start|begin|offset))(?=.*["'](label|type|tag))""", re.DOTALL
).match
_has_markup = re.compile(
    r"\S[/|_][BI]-\w|\S[/|_]O\s+\S+[/|_](O|[A-Z]{3,})\b"  # Oslo/B-LOC
    r"|\bO [BI]-[A-Za-z]|\b[BI]-[A-Za-z]\S{0,40} (O|I-\S+)(\s|$)"  # a sentence's tags
    r"|^\d+,\d+ (G#|\S+\|\d+,\d+ )"  # or its offsets, as in GENIA's lines
    r"|<(ENAMEX|START:|cons |annotation\b)|<(?P<tag>[A-Z_]{3,}|person|location|organi[sz]ation)>.{1,200}</(?P=tag)>"
    r"|\[[^\[\]]+\]\([A-Za-z_]+\)|\[(PER|LOC|ORG)[A-Z]* [^\[\]]+\]"
).search
_is_a_code = re.compile(r"[A-Z\d][A-Z\d_-]*|[(\w]*\*\)*|[_-]").fullmatch


def check_record(place: Place, record: Record, report: Report) -> None:
    """Refuse a key that seems to hold spans or tags, and count one that is only named as if it did."""
    for key, value in record.items() if report.wants_labels else ():
        if key in _NOT_LABELS or not value:
            continue
        names_labels = is_tag_name(key) or key.lower().startswith(("annotation", "span", "ents", "mention"))
        written = value if isinstance(value, str) else json.dumps(value)
        if (_has_offsets if names_labels else _has_labelled_offsets)(written[:300]):
            cure = "write a `text` and its `spans`, each with `start`, `end` and `label`"
            raise place.error(f"{key!r:.60} seems to hold labels, in a form that is not read; {cure}")
        if (names_labels or key in ("end", "end_offset")) and "spans" not in record:
            report.count(place, "text", f"with {key!r:.60}, which marks no spans")


def check_lines(place: Place, lines: list[str]) -> None:
    """Refuse plain text that has labels among its words, or ends each line with a code."""
    cure = "if it is plain text, say --format text"
    if 5 * sum(bool(_has_markup(line)) for line in lines) > len(lines):
        raise place.error(f"it seems to have labels inside its lines, which are not read; {cure}")
    rows = [line.split("\t") if "\t" in line else line.split() for line in lines]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    codes = [cells[-1] for cells in rows if _is_a_code(cells[-1].strip())]
    if len(lines) > 2 and min(max(widths.values(), default=0), len(codes)) > 0.8 * len(lines) > len(set(codes)):
        fault = "it seems to have columns, but none has tags such as O and B-PER"
        raise place.error(f"{fault}; name them with --columns, or, {cure}")
