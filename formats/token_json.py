"""JSON whose spans are token indexes: the reference Pyramid code's, and DyGIE's."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ..model.text import Relation, Span
from .entries import Entry, Label, Place, Record, Report
from .input_file import InputFile
from .stray_labels import check_record


def _first(count: int) -> BeforeValidator:
    """Corpora and models add items of their own after the label, such as a modality or a score."""

    def cut(value: Any) -> Any:
        return value[:count] if isinstance(value, list) else value

    return BeforeValidator(cut)


_Mention = Annotated[tuple[int, int, Label], _first(3)]  # counted through the document, end inclusive
_Link = Annotated[tuple[int, int, int, int, str], _first(5)]  # head, tail, label


class _Entity(BaseModel):
    entity_type: Label
    span: tuple[int, int]  # end exclusive


class _Pyramid(BaseModel):
    tokens: list[str]
    entities: list[_Entity] | None = None


class _Dygie(BaseModel):
    sentences: list[list[str]]
    ner: list[list[_Mention]] | None = None
    relations: list[list[_Link]] | None = None
    doc_key: str | int | None = None
    dataset: Any = None


def is_pyramid(file: InputFile) -> bool:
    return "tokens" in file.first and ("entities" in file.first or "text" not in file.first)


def is_dygie(file: InputFile) -> bool:
    return "sentences" in file.first and ("ner" in file.first or "text" not in file.first)


def read_pyramid(file: InputFile, report: Report) -> Iterator[Entry]:
    for place, record in file.records:
        sentence = place.parse(_Pyramid, record)
        others = {key: value for key, value in record.items() if key not in _Pyramid.model_fields}
        if sentence.entities is None:
            check_record(place, record, report)
            yield _unlabelled(place, sentence.tokens, others, "no `entities`")
            continue
        spans = [Span(*entity.span, entity.entity_type) for entity in sentence.entities]
        for span in spans:
            if not 0 <= span.start < span.end <= len(sentence.tokens):
                fault = f"is not a range of the {len(sentence.tokens)} tokens (the end is exclusive)"
                raise place.error(f"span [{span.start}, {span.end}] {fault}")
        yield Entry.of_tokens(place, sentence.tokens, spans, others)


def read_dygie(file: InputFile, report: Report) -> Iterator[Entry]:
    """An entry for each sentence."""
    for place, record in file.records:
        document = place.parse(_Dygie, record)
        about = {"doc": document.doc_key, "dataset": document.dataset}
        others = {key: value for key, value in about.items() if value is not None}
        if document.ner is None:
            check_record(place, record, report)
            yield from (_unlabelled(place, tokens, others, "no `ner`") for tokens in document.sentences)
            continue
        relations = document.relations or [[] for _ in document.sentences]
        for key, count in (("ner", len(document.ner)), ("relations", len(relations))):
            if count != len(document.sentences):
                raise place.error(f"`{key}` has {count} lists for {len(document.sentences)} sentences")
        offset = 0
        for tokens, entities, links in zip(document.sentences, document.ner, relations, strict=True):
            for first, last, _ in entities:
                if not offset <= first <= last < offset + len(tokens):
                    extent = f"tokens {offset} to {offset + len(tokens) - 1} of the document"
                    raise place.error(f"span [{first}, {last}] is not in its sentence, which is {extent}")
            spans = [Span(first - offset, last + 1 - offset, label) for first, last, label in entities]
            at = {(span.start + offset, span.end + offset - 1): span for span in sorted(spans, reverse=True)}
            found = [
                Relation(at[each[:2]], at[each[2:4]], each[4]) for each in links if at.keys() >= {each[:2], each[2:4]}
            ]
            for _ in links[len(found) :]:
                report.count_label(place, "relation", "left out: an end is not in its sentence's `ner`")
            yield Entry.of_tokens(place, tokens, spans, others, found)
            offset += len(tokens)


def _unlabelled(place: Place, tokens: list[str], others: Record, reason: str) -> Entry:
    return Entry(place, others | {"text": " ".join(tokens)}, reason)
