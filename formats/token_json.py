"""JSON whose spans are token indexes: the reference Pyramid code's, SpERT's, GLiNER's and DyGIE's."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ..model.text import Relation, Span
from .entries import Entry, Label, Place, Record, Report
from .input_file import InputFile
from .other_relations import of_gliner, of_spert, relations_in
from .stray_labels import check_record


def _first(count: int) -> BeforeValidator:
    """Corpora and models add items of their own after the label, such as a modality or a score."""

    def cut(value: Any) -> Any:
        return value[:count] if isinstance(value, list) else value

    return BeforeValidator(cut)


_Mention = Annotated[tuple[int, int, Label], _first(3)]  # end inclusive
_Link = Annotated[tuple[int, int, int, int, str], _first(5)]  # head, tail, label


class _Entity(BaseModel):
    entity_type: Label
    span: tuple[int, int]  # end exclusive

    def as_span(self) -> Span:
        return Span(*self.span, self.entity_type)


class _SpertEntity(BaseModel):
    type: Label
    start: int
    end: int  # exclusive

    def as_span(self) -> Span:
        return Span(self.start, self.end, self.type)


class _Pyramid(BaseModel):
    tokens: list[str]
    entities: list[_Entity] | None = None


class _Spert(BaseModel):
    tokens: list[str]
    entities: list[_SpertEntity] | None = None


class _Gliner(BaseModel):
    tokenized_text: list[str]
    ner: list[_Mention] | None = None


class _Dygie(BaseModel):
    sentences: list[list[str]]
    ner: list[list[_Mention]] | None = None  # counted through the document
    relations: list[list[_Link]] | None = None
    doc_key: str | int | None = None
    dataset: Any = None


def is_pyramid(file: InputFile) -> bool:
    return "tokens" in file.first and ("entities" in file.first or "text" not in file.first)


def is_spert(file: InputFile) -> bool:
    match next((record["entities"] for _, record in file.records if record.get("entities")), None):
        case [{"type": _, "start": _, "end": _}, *_]:
            return "tokens" in file.first and not file.hints.columns
    return False


def is_gliner(file: InputFile) -> bool:
    if not isinstance(file.first.get("tokenized_text"), list) or file.hints.columns:
        return False
    match next((record["ner"] for _, record in file.records if record.get("ner")), None):
        case [[_, _, _, *_], *_]:
            return True
        case None:
            return "ner" in file.first or "text" not in file.first
    return False


def is_dygie(file: InputFile) -> bool:
    return "sentences" in file.first and ("ner" in file.first or "text" not in file.first)


def read_pyramid(file: InputFile, report: Report) -> Iterator[Entry]:
    return _read_entities(_Pyramid, file, report)


def read_spert(file: InputFile, report: Report) -> Iterator[Entry]:
    return _read_entities(_Spert, file, report)


def _read_entities(shape: type[_Pyramid | _Spert], file: InputFile, report: Report) -> Iterator[Entry]:
    for place, record in file.records:
        sentence = place.parse(shape, record)
        others = {key: value for key, value in record.items() if key not in shape.model_fields}
        if sentence.entities is None:
            check_record(place, record, report)
            yield _unlabelled(place, sentence.tokens, others, "no `entities`")
            continue
        spans = [entity.as_span() for entity in sentence.entities]
        _check(place, spans, sentence.tokens, is_inclusive=False)
        relations = relations_in(place, record, of_spert, dict(enumerate(spans)), report)
        yield Entry.of_tokens(place, sentence.tokens, spans, others, relations)


def read_gliner(file: InputFile, report: Report) -> Iterator[Entry]:
    for place, record in file.records:
        sentence = place.parse(_Gliner, record)
        others = {key: value for key, value in record.items() if key not in _Gliner.model_fields}
        if sentence.ner is None:
            check_record(place, record, report)
            yield _unlabelled(place, sentence.tokenized_text, others, "no `ner`")
            continue
        spans = [Span(first, last + 1, label) for first, last, label in sentence.ner]
        _check(place, spans, sentence.tokenized_text, is_inclusive=True)
        relations = relations_in(place, record, of_gliner, dict(enumerate(spans)), report)
        yield Entry.of_tokens(place, sentence.tokenized_text, spans, others, relations)


def _check(place: Place, spans: list[Span], tokens: list[str], is_inclusive: bool) -> None:
    """`is_inclusive` says how the file writes the ends."""
    for span in spans:
        if not 0 <= span.start < span.end <= len(tokens):
            end, how = (span.end - 1, "inclusive") if is_inclusive else (span.end, "exclusive")
            raise place.error(
                f"span [{span.start}, {end}] is not a range of the {len(tokens)} tokens (the end is {how})"
            )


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
