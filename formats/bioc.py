"""BioC, as XML or JSON: documents of passages, whose annotations count their offsets through the document.

A span's label is its infon `type`, unless `--columns text,KEY` names another.
"""

import re
from bisect import bisect_right
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from pydantic import BaseModel, ConfigDict

from ..model.text import Relation, Span
from .entries import Entry, Place, Record, Report
from .input_file import InputFile
from .links import links_of
from .other_relations import NOT_ON_SPANS
from .quotes import Quote, checked_spans

LABEL, CONCEPT = "type", "identifier"  # the keys of infons

_COLLECTION = re.compile(r"[\s\ufeff]*(<[?!].{0,2000}?)?<collection[\s>]", re.DOTALL)
_is_of_a_concept = re.compile(r"identifier|concept(_?id)?|cui|mesh|omim|ncbi (gene|taxonomy)", re.IGNORECASE).fullmatch
_is_of_a_tail = re.compile(r"tail|target|to|child|obj(ect)?|(arg|role|entity)2", re.IGNORECASE).fullmatch
_LISTS = "passage", "sentence", "annotation", "location", "relation", "node"
_DEEPEST = 4  # a document's passage's sentence's annotation's location


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    infons: Record = {}

    def infon(self, key: str) -> str:
        return "" if self.infons.get(key) is None else str(self.infons[key]).strip()


class _Location(BaseModel):
    offset: int
    length: int


class _Annotation(_Part):
    text: str | None = None
    locations: list[_Location] = []

    @property
    def concept_key(self) -> str:
        return CONCEPT if self.infon(CONCEPT) else next(filter(_is_of_a_concept, self.infons), CONCEPT)


class _Node(_Part):
    refid: str
    role: str | None = None


class _Relation(_Part):
    nodes: list[_Node] = []


class _Piece(_Part):
    """A document, a passage or a sentence."""

    offset: int = 0
    text: str | None = None
    passages: list["_Piece"] = []
    sentences: list["_Piece"] = []
    annotations: list[_Annotation] = []
    relations: list[_Relation] = []

    def pieces(self) -> Iterator["_Piece"]:
        yield self
        for inner in (*self.passages, *self.sentences):
            yield from inner.pieces()

    def with_text(self) -> list["_Piece"]:
        """The outermost ones, as a passage may have its text beside its sentences."""
        inner = (each for piece in (*self.passages, *self.sentences) for each in piece.with_text())
        return [self] if self.text else list(inner)


def is_xml(file: InputFile) -> bool:
    return bool(_COLLECTION.match(file.text))


def is_json(file: InputFile) -> bool:
    match _documents_in(file.first) if file.is_json and "text" not in file.first else None:
        case [{"passages": [{"offset": _}, *_]}, *_]:
            return True
    return False


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    """An entry for each document."""
    written = _from_xml(file) if is_xml(file) else [each for _, row in file.records for each in _documents_in(row)]
    places = [Place(file.path, item=number) for number in range(1, len(written) + 1)]
    documents = [place.parse(_Piece, each) for place, each in zip(places, written, strict=True)]
    label = next(iter(file.hints.column_names[1:]), LABEL)
    annotations = [each for document in documents for piece in document.pieces() for each in piece.annotations]
    if annotations and report.wants_labels and not any(each.infon(label) for each in annotations):
        keys = ", ".join(sorted({key for each in annotations for key in each.infons})) or "none"
        cure = f"name that of the labels, as in --columns text,KEY. The infons are: {keys:.200}"
        raise Place(file.path).error(f"no annotation has the infon {label!r:.60}; {cure}")
    if unread := sorted({key for each in annotations for key in each.infons.keys() - {label, each.concept_key}}):
        report.count_label(Place(file.path), "file", f"read without its annotations' infons {', '.join(unread)!r:.200}")
    for place, document in zip(places, documents, strict=True):
        others = {key: value for key, value in (("id", document.id), ("infons", document.infons)) if value}
        if annotations and report.wants_labels:
            yield _entry(place, document, label, others, report)
        else:
            yield Entry(place, others | {"text": _Text(document).text}, "no annotation in the file")


def _documents_in(record: Record) -> list[Any]:
    """Those of a collection or of an answer from PubTator 3. Any other record is one itself."""
    return next((record[key] for key in ("documents", "PubTator3") if isinstance(record.get(key), list)), [record])


def _from_xml(file: InputFile) -> list[Record]:
    """The documents in the shape of BioC's JSON."""
    content = file.text.lstrip("\ufeff \t\r\n")
    try:
        return [_as_json(each) for each in ElementTree.fromstring(content).findall("document")]
    except ParseError as error:
        raise Place(file.path).error(f"not valid XML ({error})") from None
    except DefusedXmlException:
        raise Place(file.path).error("its DOCTYPE defines entities, which are not read; write them out") from None


def _as_json(element: Element, depth: int = 0) -> Record:
    record: Record = dict(element.attrib)
    record |= {name: value for name in ("id", "offset", "text") if (value := element.findtext(name))}
    record["infons"] = {each.get("key", ""): each.text or "" for each in element.findall("infon")}
    for name in _LISTS if depth < _DEEPEST else ():
        record[f"{name}s"] = [_as_json(each, depth + 1) for each in element.findall(name)]
    return record


class _Text:
    """A document's passages or sentences, joined with a space whatever gaps their offsets leave."""

    def __init__(self, document: _Piece) -> None:
        pieces = document.with_text()
        texts = [each.text or "" for each in pieces]
        self.text = " ".join(texts)
        self._offsets = [each.offset for each in pieces] or [0]
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._indexes = {id(piece): index for index, piece in enumerate(pieces)}

    def quote(self, piece: _Piece, annotation: _Annotation) -> Quote:
        """INCEpTION counts from the start of the annotation's own piece, which its words show."""
        (location,) = annotation.locations
        index = self._indexes.get(id(piece), max(0, bisect_right(self._offsets, location.offset) - 1))
        starts = (self._starts[index] + location.offset - origin for origin in (self._offsets[index], 0))
        quotes = [Quote(start, start + location.length, annotation.text or "") for start in starts]
        return max(quotes, key=lambda quote: quote.start >= 0 and bool(quote.words) and quote.fits(self.text))


def _entry(place: Place, document: _Piece, label: str, others: Record, report: Report) -> Entry:
    joined, kept = _Text(document), list[tuple[_Piece, _Annotation]]()
    for piece in document.pieces():
        for annotation in piece.annotations:
            if len(annotation.locations) > 1:
                report.count_label(place, "span", "left out: discontinuous")
            elif not (annotation.locations and annotation.locations[0].length and annotation.infon(label)):
                report.count_label(place, "annotation", "left out: without a place or a label")
            else:
                kept.append((piece, annotation))
    marks = [(joined.quote(piece, each), each.infon(label)) for piece, each in kept]
    text, spans = checked_spans(place, joined.text, marks, "mend the annotation")
    anywhere, own, ids = dict[str | None, Span](), defaultdict[int, dict[str | None, Span]](dict), []
    for (piece, annotation), span in zip(kept, spans, strict=True):
        anywhere[annotation.id] = own[id(piece)][annotation.id] = span  # ids may start again in each piece
        ids.append((place, span, annotation.infon(annotation.concept_key)))
    relations = [
        relation
        for piece in document.pieces()
        for relation in _relations(place, piece, ChainMap(own[id(piece)], anywhere), label, report)
    ]
    return Entry.labelled(place, text, set(spans), others, [*relations, *links_of(ids, report)])


def _relations(
    place: Place, piece: _Piece, spans: Mapping[str | None, Span], label: str, report: Report
) -> Iterator[Relation]:
    for relation in piece.relations:
        nodes = sorted(relation.nodes, key=lambda node: bool(_is_of_a_tail(node.role or "")))
        if len(nodes) != 2:
            report.count_label(place, "relation", "left out: not between two annotations")
        elif all(node.refid in spans for node in nodes):
            yield Relation(spans[nodes[0].refid], spans[nodes[1].refid], relation.infon(label) or relation.infon(LABEL))
        else:
            report.count_label(place, "relation", NOT_ON_SPANS)
