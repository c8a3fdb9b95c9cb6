"""brat's standoff format: a text in NAME.txt, and its spans in NAME.ann."""

import re
from itertools import pairwise

from ..model.text import Span
from .entries import Entry, Place, Report
from .input_file import InputFile
from .quotes import Quote, as_labelled, from_utf16

_SPAN = re.compile(r"T\S*\s+(\S+)\s+(\d{1,12} \d{1,12}(?: ?; ?\d{1,12} \d{1,12})*)(?:\s(.*))?")
_NOT_A_SPAN = re.compile(r"([REAMN]\d\S*|\*)\s|#")


def recognises(file: InputFile) -> bool:
    return file.suffix == ".ann"


def read(file: InputFile, report: Report) -> list[Entry]:
    text_path = file.path.with_suffix(".TXT" if file.path.suffix.isupper() else ".txt")
    if not text_path.exists():
        raise Place(file.path).error(f"its text, {text_path.name}, is not beside it")
    marks = []
    for place, line in file.lines:
        if match := _SPAN.fullmatch(line.strip()):
            offsets = [int(number) for number in re.findall(r"\d+", match[2])]
            marks.append((place, match[1], offsets, Quote(offsets[0], offsets[-1], match[3] or "")))
        elif _NOT_A_SPAN.match(line.strip()):
            report.count_label(place, "brat line", "left out: a relation, event, attribute or note")
        elif line.strip():
            raise place.error("not a brat span, which reads: T1, a tab, LABEL START END, a tab, the words")

    saved = InputFile(text_path)
    text, quotes = as_labelled(saved.text, [quote for *_, quote in marks], saved.had_bom)
    spans = []
    for (place, label, offsets, written), quote in zip(marks, quotes, strict=True):
        start, end, words = quote
        offsets = offsets if quote == written else [from_utf16(text, offset) for offset in offsets]
        # brat cuts a span into fragments at each line break, which does not make it discontinuous.
        gaps = [text[left:right] for left, right in list(pairwise(offsets))[1::2]]
        if not all(gap.isspace() and gap.splitlines() != [gap] for gap in gaps):
            report.count_label(place, "span", "left out: discontinuous")
        elif not start <= end <= len(text):
            raise place.error(f"span {start}-{end} does not lie in {text_path.name} ({len(text)} characters)")
        elif words and not quote.fits(text):
            raise place.error(f"span {start}-{end} of {text_path.name} is {text[start:end]!r:.60}, not {words!r:.60}")
        else:
            spans.append(Span(start, end, label))
    return [Entry.labelled(Place(file.path), text, spans, {"id": file.path.stem})]
