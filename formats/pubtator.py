"""PubTator: a line for a title, one for an abstract, and one for each mention, all beginning with the article's id."""

import re
from collections.abc import Iterator

from .entries import Entry, Place, Report
from .input_file import InputFile
from .links import links_of
from .quotes import Quote, checked_spans
from .separators import cells_in, separator_of
from .table import LINES_FOR_A_HEADER, unquoted

_PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)", re.DOTALL)
_MENTION = re.compile(r"(\S+)\s+(\d{1,12})\s+(\d{1,12})\s+(.+)", re.DOTALL)
_is_an_id = re.compile(r"[^|\s,;]+").fullmatch

_Article = tuple[Place, str, list[str], list[tuple[Place, re.Match[str]]]]  # with its id, passages and mentions


def recognises(file: InputFile) -> bool:
    passages = (_PASSAGE.fullmatch(_bare(line)) for _, line in file.lines[:LINES_FOR_A_HEADER])
    return not file.is_json and any(passage and passage[2] == "t" for passage in passages)


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    articles, latest = list[_Article](), dict[str, _Article]()  # a corpus may have an id twice
    for place, line in ((place, _bare(line)) for place, line in file.lines if line.strip(",; \t")):
        if passage := _PASSAGE.fullmatch(line):
            if passage[2] == "t" or passage[1] not in latest:
                latest[passage[1]] = place, passage[1], [], []
                articles.append(latest[passage[1]])
            latest[passage[1]][2].append(passage[3])
        elif line.split()[0] not in latest:
            raise place.error("not PubTator: a line begins with the id of an article above it, or reads ID|t|TITLE")
        elif mention := _MENTION.fullmatch(line):
            latest[mention[1]][3].append((place, mention))
        elif re.match(r"\S+\s+\d", line):
            raise place.error("not a PubTator mention, which reads: the id, start, end, words and label, between tabs")
        else:
            report.count_label(place, "relation", "left out: PubTator's are between concepts, not spans")
    labelled = any(mentions for *_, mentions in articles)
    for place, id_, passages, mentions in articles:
        found = [_mention(*each, report) for each in mentions]
        marks = [(quote, label) for quote, label, _ in found]
        readings = " ".join(passage.rstrip(" ") for passage in passages).rstrip(" "), " ".join(passages)
        text = max(readings, key=lambda each: sum(quote.fits(each) and quote.end <= len(each) for quote, _ in marks))
        if labelled:
            text, spans = checked_spans(place, text, marks, "mend the mention")
            ids = ((place, span, concept) for span, (*_, concept) in zip(spans, found, strict=True))
            yield Entry.labelled(place, text, dict.fromkeys(spans), {"id": id_}, links_of(ids, report))
        else:
            yield Entry(place, {"id": id_, "text": text}, "no mention in the file")


def _bare(line: str) -> str:
    """Without what a spreadsheet adds."""
    separator = separator_of([line], "\t,;", lambda cells: _is_an_id(cells[0]))
    if separator != "\t":
        return "\t".join(cells_in(line, separator))
    return "\t".join(map(unquoted, re.sub(r"([,;])\1{4,}$", "", line).rstrip("\t").split("\t")))


def _mention(place: Place, mention: re.Match[str], report: Report) -> tuple[Quote, str, str]:
    """With its label and its concept."""
    start, end, rest = int(mention[2]), int(mention[3]), mention[4]
    cells: list[str] = rest.split("\t") if "\t" in rest else [rest[: end - start], *rest[end - start :].split()]
    words, label, concept, *others = [*cells, "", ""]
    if not label.strip():
        raise place.error("the mention has no label after its words")
    if any(map(str.strip, others)):
        report.count_label(place, "span", "read without the columns after its concept")
    return Quote(start, end, words), label.strip(), concept
