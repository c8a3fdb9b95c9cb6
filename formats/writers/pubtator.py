"""PubTator: for each text a title, an abstract, and a line for each span with its concept."""

import re
from collections.abc import Iterator

from ...model.text import Document
from ..entries import Entry, Report
from .corpus import Corpus
from .fitting import blanked, count_other_keys, document_of, id_key

_BREAK = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!]) (?=\S)")


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    key = id_key(corpus.entries)
    count_other_keys(corpus.entries, [key or ""], report)

    def article(number: int, entry: Entry) -> bytes:
        def on_one_line(value: str) -> str:
            return blanked(value, _BREAK, entry, "written with spaces for tabs and line breaks", report)

        document, id_ = document_of(entry), entry.record[key] if key else number
        text, cut = on_one_line(document.text), _end_of_title(document)
        concepts = {link.span: link.concept for link in document.links}
        lines = [f"{id_}|t|{text[:cut]}", f"{id_}|a|{text[cut + 1 :]}"]
        for span in sorted(set(document.spans)):
            names = map(on_one_line, (span.label, concepts.get(span, "-")))
            lines.append("\t".join(map(str, (id_, span.start, span.end, text[span.start : span.end], *names))))
        return "\n".join([*lines, "", ""]).encode()

    return [(article(*each) for each in part) for part in corpus.numbered_parts()]


def _end_of_title(document: Document) -> int:
    """The first space after a sentence that is in no span. It parts the title from the abstract, and is not written."""
    spaces = (found.start() for found in _BETWEEN_SENTENCES.finditer(document.text))
    free = (at for at in spaces if not any(span.start <= at < span.end for span in document.spans))
    return next(free, len(document.text))
