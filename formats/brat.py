"""brat's standoff format: a text in NAME.txt, and its spans and their details in NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, permutations
from pathlib import Path

from ..backend.labelstudio.utf16 import from_units
from ..model.text import Attribute, Detail, Relation, Span
from .entries import Entry, Place, Report
from .input_file import InputFile
from .links import links_of
from .other_relations import NOT_ON_SPANS
from .quotes import Quote, as_labelled

_SPAN = re.compile(r"T\S*\s+(\S+)\s+(\d{1,12} \d{1,12}(?: ?; ?\d{1,12} \d{1,12})*)(?:\s(.*))?")
_NOT_A_SPAN = re.compile(r"([REAMN]\d\S*|\*)\s|#")
_EQUIVALENTS = 50  # spans in one line, whose pairs grow as the square

FLAG = "true"  # the value of an attribute that brat writes without one
NO_LABEL = "Related"  # the type of a relation that has no label
NO_SOURCE = "concept:"  # before an id that does not name its vocabulary, as brat wants and MESH:D001 does
# The first line of a `visual.conf` in which we keep the labels that brat cannot store. Anyone else's is only for show.
OUR_NAMES = "# Under [labels], each name in the .ann files is followed by the label that it stands for."


def recognises(file: InputFile) -> bool:
    return file.suffix == ".ann"


def read(file: InputFile, report: Report) -> list[Entry]:
    text_path = file.path.with_suffix(".TXT" if file.path.suffix.isupper() else ".txt")
    if not text_path.exists():
        raise Place(file.path).error(f"its text, {text_path.name}, is not beside it")
    marks, ids, notes, meant = [], [], [], _labels_meant(file.path.with_name("visual.conf"))
    for place, line in file.lines:
        if match := _SPAN.fullmatch(line.strip()):
            offsets = [int(number) for number in re.findall(r"\d+", match[2])]
            marks.append(
                (place, meant.get(match[1], match[1]), offsets, Quote(offsets[0], offsets[-1], match[3] or ""))
            )
            ids.append(line.split()[0])
        elif _NOT_A_SPAN.match(line.strip()):
            notes.append((place, line.split()))
        elif line.strip():
            raise place.error("not a brat span, which reads: T1, a tab, LABEL START END, a tab, the words")

    saved = InputFile(text_path)
    text, quotes = as_labelled(saved.text, [quote for *_, quote in marks], saved.had_bom)
    spans, by_id = [], {}
    for id_, (place, label, offsets, written), quote in zip(ids, marks, quotes, strict=True):
        start, end, words = quote
        offsets = offsets if quote == written else [from_units(text, offset) for offset in offsets]
        # brat cuts a span into fragments at each line break, which does not make it discontinuous.
        gaps = [text[left:right] for left, right in list(pairwise(offsets))[1::2]]
        if not all(gap.isspace() and gap.splitlines() != [gap] for gap in gaps):
            report.count_label(place, "span", "left out: discontinuous")
        elif not start <= end <= len(text):
            raise place.error(f"span {start}-{end} does not lie in {text_path.name} ({len(text)} characters)")
        elif words and not quote.resembles(text):
            raise place.error(f"span {start}-{end} of {text_path.name} is {text[start:end]!r:.60}, not {words!r:.60}")
        else:
            by_id[id_] = Span(start, end, label)
            spans.append(by_id[id_])
    details = [
        each for place, words in notes if words[0][0] != "N" for each in _details(place, words, by_id, meant, report)
    ]
    details += links_of(_concepts((note for note in notes if note[1][0][0] == "N"), by_id, report), report)
    return [Entry.labelled(Place(file.path), text, spans, {"id": file.path.stem}, details)]


def _labels_meant(path: Path) -> dict[str, str]:
    if not path.is_file() or not path.read_bytes().startswith(OUR_NAMES.encode()):
        return {}
    pairs = (line.partition(" | ") for _, line in InputFile(path).lines)
    return {name: label for name, _, label in pairs if label}


def _details(
    place: Place, words: list[str], spans: dict[str, Span], meant: dict[str, str], report: Report
) -> Iterator[Detail]:
    """Those of one line. An equivalence, `*`, is a relation both ways between each two of its spans."""
    sort, name, targets = words[0][0], "".join(words[1:2]), [word.rpartition(":")[2] for word in words[2:]]
    name = meant.get(name, name)
    if sort not in "R*AM":
        report.count_label(place, "brat line", "left out: an event or a note")
    elif sort in "AM" and len(words) > 2 and words[2] in spans:
        yield Attribute(spans[words[2]], name, " ".join(words[3:]) or FLAG)
    elif sort == "R" and len(targets) == 2 and spans.keys() >= set(targets):
        head, tail = targets[::-1] if words[2].startswith("Arg2:") else targets
        yield Relation(spans[head], spans[tail], name)
    elif sort == "*" and 2 <= len(targets) <= _EQUIVALENTS and spans.keys() >= set(targets):
        yield from (Relation(spans[head], spans[tail], name) for head, tail in permutations(targets, 2))
    elif sort == "*" and len(targets) > _EQUIVALENTS:
        report.count_label(place, "relation", f"left out: an equivalence of more than {_EQUIVALENTS} spans")
    else:
        report.count_label(place, "attribute" if sort in "AM" else "relation", NOT_ON_SPANS)


def _concepts(
    lines: Iterable[tuple[Place, list[str]]], spans: dict[str, Span], report: Report
) -> Iterator[tuple[Place, Span, str]]:
    """A normalisation reads `N1 Reference T1 MESH:D001`. BioNLP's corpora name the last two, in either order."""
    for place, words in lines:
        target, concept, *_ = *sorted(words[2:4], key=lambda word: word.startswith("Referent:")), "", ""
        if span := spans.get(target.removeprefix("Annotation:")):
            yield place, span, concept.removeprefix("Referent:").removeprefix(NO_SOURCE)
        else:
            report.count_label(place, "concept", NOT_ON_SPANS)
