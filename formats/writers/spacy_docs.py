"""spaCy's `DocBin`: all spans in the span group "sc", the outermost ones as entities too, and choices as `cats`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ...model.errors import needing
from ...model.text import Choice, well_formed
from ..details import choices_of
from ..entries import Entry, Report
from ..spacy_docs import category_of
from .corpus import Corpus
from .fitting import count_other_keys
from .levels import levels

_SPAN_GROUP = "sc"  # the one that `spancat` learns from by default


def write(corpus: Corpus, report: Report) -> list[list[bytes]]:
    """A `DocBin` is compressed as a whole, so it is built in memory."""
    with needing("spacy"):
        import spacy

    count_other_keys(corpus.entries, ["choices"], report)
    choices = sorted({choice for entry in corpus.entries for choice in choices_of(entry.record)})
    tokenizer = spacy.blank("xx").tokenizer
    parts = ((_doc(entry, tokenizer, choices, report) for entry in part) for part in corpus.parts())
    attributes = ["ORTH", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID"]
    return [[spacy.tokens.DocBin(attributes, docs=part).to_bytes()] for part in parts]


def _doc(entry: Entry, tokenizer: Any, choices: Sequence[Choice], report: Report) -> Any:
    """spaCy's tokens, cut again where a span begins or ends inside one. `choices` are those of the whole corpus."""
    from spacy.tokens import Doc

    document = entry.document
    text, spans, tokens = document.text, sorted(set(document.spans)), tokenizer(document.text)
    cuts = {edge for token in tokens for edge in (token.idx, token.idx + len(token))}
    for span in spans:
        if not {span.start, span.end} <= cuts:
            remark = "kept, but with an end inside a token of spaCy's, which its training may pass over"
            report.count(entry.place, "span", remark)
    cuts |= {edge for span in spans for edge in (span.start, span.end)}
    spaces = {token.idx + len(token) for token in tokens if token.whitespace_}  # which are no tokens of their own
    ranges = [(start, end) for start, end in pairwise(sorted({*cuts, len(text)})) if start not in spaces]
    doc = Doc(tokens.vocab, [text[start:end] for start, end in ranges], [end in spaces for _, end in ranges])
    concepts = {link.span: well_formed(link.concept) for link in document.links}
    in_doc = {span: doc.char_span(span.start, span.end, span.label, concepts.get(span, "")) for span in spans}
    doc.spans[_SPAN_GROUP] = list(in_doc.values())
    doc.set_ents([in_doc[span] for level in levels(spans)[:1] for span in level])
    asked = (choice for choice in choices if choice.kind not in document.unasked)
    doc.cats = {well_formed(category_of(choice)): float(choice in document.choices) for choice in asked}
    return doc
