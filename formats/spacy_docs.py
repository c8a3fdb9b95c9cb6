"""spaCy's `.spacy` files, read by spaCy's own `DocBin`."""

from collections.abc import Iterator
from typing import Any

from ..model.errors import first_line, needing
from ..model.text import Span
from .entries import Entry, Place, Report
from .input_file import InputFile

_DEFAULT_GROUP = "sc"  # of spaCy's span categorizer


def recognises(file: InputFile) -> bool:
    return file.suffix == ".spacy" or file.content.startswith(b"\x78\x9c")  # zlib's header, which is not UTF-8


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    """A text's spans are its entities and its group `sc`; or all its groups, if no text has that one."""
    docs = _load(file)
    groups = {name for doc in docs for name in doc.spans}
    if chosen := {*file.hints.column_names[1:]}:
        if unknown := chosen - {"ents", *groups}:
            known = ", ".join(["ents", *sorted(groups)])
            raise Place(file.path).error(f"--columns names {min(unknown)!r}, but the spans are in {known:.200}")
    else:
        chosen = {"ents", *({_DEFAULT_GROUP} & groups or groups)}
        for name in sorted(groups - chosen):
            report.count_label(Place(file.path), "span group", f"left out: {name!r:.60}; --columns text,GROUP reads it")
    for number, doc in enumerate(docs, 1):
        place = Place(file.path, item=number)
        marked = [doc.spans[name] for name in chosen if name in doc.spans]
        if "ents" in chosen and doc.has_annotation("ENT_IOB"):
            if not (marked or file.hints.columns or doc.has_annotation("ENT_IOB", require_complete=True)):
                yield Entry(
                    place, {"text": doc.text}, "some tokens are marked as unknown; --columns text,ents reads it"
                )
                continue
            marked.append(doc.ents)
        spans = {Span(each.start_char, each.end_char, each.label_.strip()) for group in marked for each in group}
        for _ in (span for span in spans if not span.label):
            report.count_label(place, "span", "left out: without a label")
        if marked:
            yield Entry.labelled(place, doc.text, (span for span in spans if span.label), {})
        else:
            yield Entry(place, {"text": doc.text}, "no entities or span group")


def _load(file: InputFile) -> list[Any]:
    with needing("spacy"):
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    try:
        return list(DocBin().from_bytes(file.content).get_docs(Vocab()))
    except Exception as error:  # of any kind, as the file is not checked before it is unpacked
        raise Place(file.path).error(f"spaCy cannot read it as a DocBin ({first_line(error):.100})") from None
