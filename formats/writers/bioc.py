"""BioC's XML: a document of one passage for each text, with its spans, their concepts and their relations."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from ..bioc import CONCEPT, LABEL
from ..entries import Entry, Report
from .corpus import Corpus
from .fitting import blanked, count_other_keys, document_of, id_key

_START = b"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><source>pyramid-ner</source><date/><key/>
"""
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPED = re.compile(r"[\r\x7f-\x9f]")  # XML would read the first as a line feed, and a terminal would obey the rest


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    key = id_key(corpus.entries)
    count_other_keys(corpus.entries, [key or "", "relations"], report)

    def collection(part: Iterable[tuple[int, Entry]]) -> Iterator[bytes]:
        yield _START
        for number, entry in part:
            written = tostring(_document(entry, str(entry.record[key] if key else number)), "unicode")
            fit = blanked(written, _NOT_IN_XML, entry, "written with spaces for control characters", report)
            yield _ESCAPED.sub(lambda found: f"&#{ord(found[0])};", fit).encode() + b"\n"
        yield b"</collection>\n"

    return [*map(collection, corpus.numbered_parts())]


def _document(entry: Entry, id_: str) -> Element:
    document, root = document_of(entry), Element("document")
    SubElement(root, "id").text = id_
    passage = SubElement(root, "passage")
    SubElement(passage, "offset").text = "0"
    SubElement(passage, "text").text = document.text
    ids = {span: f"T{number}" for number, span in enumerate(sorted(set(document.spans)), 1)}
    concepts = {link.span: link.concept for link in document.links}
    for span in ids:
        annotation = SubElement(passage, "annotation", id=ids[span])
        SubElement(annotation, "infon", key=LABEL).text = span.label
        if span in concepts:
            SubElement(annotation, "infon", key=CONCEPT).text = concepts[span]
        SubElement(annotation, "location", offset=str(span.start), length=str(span.end - span.start))
        SubElement(annotation, "text").text = document.text[span.start : span.end]
    for number, each in enumerate(document.relations, 1):
        relation = SubElement(passage, "relation", id=f"R{number}")
        SubElement(relation, "infon", key=LABEL).text = each.label
        SubElement(relation, "node", refid=ids[each.head], role="head")
        SubElement(relation, "node", refid=ids[each.tail], role="tail")
    return root
