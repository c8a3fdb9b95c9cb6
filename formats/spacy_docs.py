"""spaCy's `.spacy` files, read by spaCy's own `DocBin`.

`--columns text,GROUP` chooses the span groups to read, with `ents` for the entities.
"""

import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from ..model.errors import first_line, needing
from ..model.text import Choice, Detail, Relation, Span
from .entries import Entry, Place, Report
from .input_file import InputFile
from .links import links_of
from .other_relations import NOT_ON_SPANS, NOT_READ

_DEFAULT_GROUP = "sc"  # of spaCy's span categorizer
_NO_NAME = "cats"  # of the choices whose categories do not read NAME=VALUE
_NAMED = re.compile(r"(\w[^=]*)=(.+)", re.DOTALL)
_RELATIONS = "._.", "rel", None, None  # where a `Doc` keeps the `doc._.rel` of spaCy's relation tutorial
_TRUE = 0.5  # from which a category or a relation holds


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
    has_only_choices = not any(doc.ents or any(doc.spans.values()) for doc in docs)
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
        if marked or (doc.cats and has_only_choices):
            yield _labelled(place, doc, [each for group in marked for each in group], report)
        else:
            yield Entry(place, {"text": doc.text}, "no entities or span group")


def category_of(choice: Choice) -> str:
    """Its key in `doc.cats`."""
    is_bare = choice.name == _NO_NAME and not _NAMED.fullmatch(choice.value)
    return choice.value if is_bare else f"{choice.name}={choice.value}"


def _choice(category: str) -> Choice:
    return Choice(named[1], named[2]) if (named := _NAMED.fullmatch(category)) else Choice(_NO_NAME, category)


def _labelled(place: Place, doc: Any, marked: list[Any], report: Report) -> Entry:
    """`marked` has the entities last, so a relation's token means an entity where several spans begin there."""
    pairs = [(each, Span(each.start_char, each.end_char, each.label_.strip())) for each in marked]
    for _ in {span for _, span in pairs if not span.label}:
        report.count_label(place, "span", "left out: without a label")
    pairs = [(each, span) for each, span in pairs if span.label]
    starts = {each.start: span for each, span in pairs}
    details: list[Detail] = [_choice(str(category)) for category, value in doc.cats.items() if _holds(value)]
    details += links_of(((place, span, each.kb_id_) for each, span in pairs), report)
    details += _relations(place, doc.user_data.get(_RELATIONS) or {}, starts, report)
    if doc.user_data.keys() - {_RELATIONS}:
        report.count_label(place, "text", "read without its user data and extensions, but for `doc._.rel`")
    return Entry.labelled(place, doc.text, {span for _, span in pairs}, {}, details)


def _relations(place: Place, pairs: Any, spans: Mapping[int, Span], report: Report) -> Iterator[Relation]:
    """`pairs` has a value for each label under the first tokens of two entities."""
    for pair in pairs.items() if isinstance(pairs, dict) else [pairs]:
        match pair:
            case (int(head), int(tail)), dict(labels):
                for label in (label for label, value in labels.items() if _holds(value)):
                    if head in spans and tail in spans:
                        yield Relation(spans[head], spans[tail], str(label).strip())
                    else:
                        report.count_label(place, "relation", NOT_ON_SPANS)
            case _:
                report.count_label(place, "relation", NOT_READ)


def _holds(value: Any) -> bool:
    return isinstance(value, Real) and float(value) >= _TRUE


def _load(file: InputFile) -> list[Any]:
    with needing("spacy"):
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    try:
        return list(DocBin().from_bytes(file.content).get_docs(Vocab()))
    except Exception as error:  # of any kind, as the file is not checked before it is unpacked
        raise Place(file.path).error(f"spaCy cannot read it as a DocBin ({first_line(error):.100})") from None
