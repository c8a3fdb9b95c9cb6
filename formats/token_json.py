"""JSON whose spans are token indexes: the reference Pyramid code's, SpERT's, GLiNER's and DyGIE's.

    {"tokens": ["IL-2", "gene"], "entities": [{"entity_type": "DNA", "span": [0, 2]}]}
    {"tokens": ["IL-2", "gene"], "entities": [{"type": "DNA", "start": 0, "end": 2}]}
    {"tokenized_text": ["IL-2", "gene"], "ner": [[0, 1, "DNA"]]}
    {"sentences": [["See", "below"], ["IL-2", "gene"]], "ner": [[], [[2, 3, "DNA"]]]}

The last two have inclusive ends, and DyGIE counts tokens through the whole document.
"""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from ..model.text import Relation, Span
from .entries import Entry, Label, Place, Record, Report
from .input_file import InputFile
from .other_relations import Ends, by_index, of_gliner, of_spert, relations_in
from .stray_labels import check_record


def _first(count: int) -> BeforeValidator:
    """Corpora and models add items of their own after the label, such as a modality or a score."""

    def cut(value: Any) -> Any:
        return value[:count] if isinstance(value, list) else value

    return BeforeValidator(cut)


_Mention = Annotated[tuple[int, int, Label], _first(3)]  # end inclusive
_Link = Annotated[tuple[int, int, int, int, str], _first(5)]  # head, tail, label


class _PyramidEntity(BaseModel):
    entity_type: Label
    span: tuple[int, int]


class _SpertEntity(BaseModel):
    type: Label
    start: int
    end: int


class _Pyramid(BaseModel):
    tokens: list[str]
    entities: list[_PyramidEntity] = []

    def mentions(self) -> list[tuple[int, int, str]]:
        return [(*each.span, each.entity_type) for each in self.entities]


class _Spert(BaseModel):
    tokens: list[str]
    entities: list[_SpertEntity] = []

    def mentions(self) -> list[tuple[int, int, str]]:
        return [(each.start, each.end, each.type) for each in self.entities]


class _Gliner(BaseModel):
    tokens: list[str] = Field(alias="tokenized_text")
    ner: list[_Mention] = []

    def mentions(self) -> list[tuple[int, int, str]]:
        return self.ner


class _Shape(NamedTuple):
    """Of a format with one sentence in each record."""

    model: type[_Pyramid | _Spert | _Gliner]
    tokens_key: str
    spans_key: str
    is_inclusive: bool
    ends_of: Callable[[Any], Ends | None]  # a relation's

    def read(self, file: InputFile, report: Report) -> Iterator[Entry]:
        for place, record in file.records:
            sentence = place.parse(self.model, {key: value for key, value in record.items() if value is not None})
            others = {key: value for key, value in record.items() if key not in (self.tokens_key, self.spans_key)}
            if record.get(self.spans_key) is None:
                check_record(place, record, report)
                yield _unlabelled(place, sentence.tokens, others, f"no `{self.spans_key}`")
                continue
            spans = [self._span(place, *mention, len(sentence.tokens)) for mention in sentence.mentions()]
            relations = relations_in(place, record, self.ends_of, by_index(spans), report)
            yield Entry.of_tokens(place, sentence.tokens, spans, others, relations)

    def _span(self, place: Place, start: int, end: int, label: str, tokens: int) -> Span:
        after, how = (end + 1, "inclusive") if self.is_inclusive else (end, "exclusive")
        if not 0 <= start < after <= tokens:
            raise place.error(f"span [{start}, {end}] is not a range of the {tokens} tokens (the end is {how})")
        return Span(start, after, label)


PYRAMID = _Shape(_Pyramid, "tokens", "entities", is_inclusive=False, ends_of=of_spert)
SPERT = PYRAMID._replace(model=_Spert)
GLINER = _Shape(_Gliner, "tokenized_text", "ner", is_inclusive=True, ends_of=of_gliner)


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
        for key in sorted(record.keys() - _Dygie.model_fields.keys()):
            if isinstance(record[key], list) and any(record[key]):
                report.count_label(place, "document", f"read without its {key!r:.60}")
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
