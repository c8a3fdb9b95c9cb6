"""What is written is read back with the same spans, whatever the text and however they nest or cross."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from pyramid_ner.formats import files, write
from pyramid_ner.formats.entries import Report
from pyramid_ner.model.text import Document, Span, trim, trimmed_spans

PIECES = [" ", "  ", "\n", "\r\n", "\t", "\xa0", "IL-2", "50mg", "O", "B-X", "#", '"', ",", ";", "=A1", "-DOCSTART-"]
PIECES += ["东京", "بنك", "😀", "e\u0301", "\u200f", "\r", "\f", "\u2028", "1", "."]
LABELS = st.sampled_from(["PER", "cell_type", "R&D", "O", "地名", "B-cell"])


@st.composite
def documents(draw):
    pieces = st.lists(st.sampled_from(PIECES) | st.characters(exclude_categories=["Cs"]), max_size=8).map("".join)
    text = f"{draw(pieces)}Rome {draw(pieces)}"
    ranges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    spans = [Span(*ends, label) for ends, label in draw(st.lists(st.tuples(ranges, LABELS), max_size=6))]
    return Document(text, tuple(sorted(trimmed_spans(Document(text, tuple(spans))))))


def without_spacing(document):
    seen = [at for at in range(len(document.text)) if trim(document.text, at, at + 1) == (at, at + 1)]
    spans = (Span(seen.index(span.start), seen.index(span.end - 1) + 1, span.label) for span in document.spans)
    return Document("".join(document.text[at] for at in seen), tuple(sorted(spans)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("format_", "suffix"),
    [
        ("jsonl", ""),
        ("label-studio", ""),
        ("conll", ".conll"),
        ("brat", ""),
        ("spacy", ".spacy"),
        ("gliner", ".json"),
        ("pubtator", ""),
        ("bioc", ""),
        ("hugging-face", ".jsonl"),
        ("hugging-face", ".parquet"),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(written=st.lists(documents(), min_size=1, max_size=3))
@example(written=[Document("Bank of\nRome", (Span(0, 12, "ORG"), Span(8, 12, "LOC"), Span(8, 12, "TEAM")))])
@example(written=[Document("Type O")])
def test_nested_and_crossing_spans_survive(format_, suffix, written):
    with tempfile.TemporaryDirectory() as folder:
        write(written, path := Path(folder, f"out{suffix}"), format_)
        back = [entry.document for entry in files.read([path], Report())]
    form = (
        without_spacing
        if format_ in ("conll", "hugging-face", "gliner", "pubtator", "bioc")
        else lambda each: Document(each.text, tuple(sorted(each.spans)))
    )
    assert list(map(form, back)) == list(map(form, written))
