"""The formats that are read. To add one, write its module in this folder and give it an entry here."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from ..model.errors import PyramidError
from . import bioc, brat, conll, hugging_face, jsonl, offset_json, plain_text, pubtator, spacy_docs, token_json, webanno
from .entries import Entry, Place, Report
from .input_file import InputFile
from .labelstudio import read_spans
from .labelstudio.read_tasks import from_json, from_rows, from_storage, is_json, is_rows, is_storage
from .offsets import COUNTINGS


class Format(NamedTuple):
    name: str  # for `--format`
    recognises: Callable[[InputFile], bool]
    read: Callable[[InputFile, Report], Iterable[Entry]]
    spans_files: bool = False  # whether one text's annotations may lie in several files, which are then read as one


def _read_rows(file: InputFile, report: Report) -> list[Entry]:
    return read_spans.read(partial(from_rows, trusts_untimed=file.hints.format == "label-studio"), file, report)


_ANY_RECORDS = Format("jsonl", lambda file: file.is_json or file.is_table, jsonl.read)

FORMATS = (
    Format("spacy", spacy_docs.recognises, spacy_docs.read),  # first, as it is not text
    Format("brat", brat.recognises, brat.read),
    Format("bioc", bioc.is_xml, bioc.read),
    Format("webanno", webanno.recognises, webanno.read),
    Format("pubtator", pubtator.recognises, pubtator.read),
    Format("conll", conll.recognises, conll.read),
    Format("label-studio", is_storage, partial(read_spans.read, from_storage), spans_files=True),
    Format("jsonl", jsonl.recognises, jsonl.read),  # early, as its lines may carry any other key
    Format("label-studio", is_json, partial(read_spans.read, from_json)),
    Format("bioc", bioc.is_json, bioc.read),
    Format("gliner", token_json.is_gliner, token_json.GLINER.read),
    Format("doccano", offset_json.recognises, offset_json.read),
    Format("spert", token_json.is_spert, token_json.SPERT.read),
    Format("hugging-face", hugging_face.recognises, hugging_face.read),
    Format("pyramid", token_json.is_pyramid, token_json.PYRAMID.read),
    Format("dygie", token_json.is_dygie, token_json.read_dygie),
    Format("label-studio", is_rows, _read_rows),
    _ANY_RECORDS,
    Format("text", lambda file: True, plain_text.read),
)
"""A file has the first format that recognises it."""

# These say only how the records are stored, or how their offsets count. What they hold is still told from their keys.
_OF_RECORDS = ("jsonl", "json", "csv", "tsv", "parquet", "prodigy", "doccano", *COUNTINGS)
NAMES = sorted({*_OF_RECORDS, *(each.name for each in FORMATS)})


def format_of(file: InputFile, report: Report) -> Format:
    """Where no labels are wanted, a record that holds its text is taken as it stands, with all its keys."""
    found = _told_or_named(file)
    if report.wants_labels or file.hints.columns or found.name not in ("doccano", "hugging-face", "gliner"):
        return found
    texts = (record.get(file.hints.text_field or "text") for _, record in file.records)
    return _ANY_RECORDS if all(isinstance(text, str) for text in texts) else found


def _told_or_named(file: InputFile) -> Format:
    name = file.hints.format
    if name not in (None, *NAMES):
        raise PyramidError(f"there is no format {name!r:.60}: give --format one of {', '.join(NAMES)}")
    if name is None or name in _OF_RECORDS:
        return next(each for each in FORMATS if each.recognises(file))
    named = [each for each in FORMATS if each.name == name]
    if name == "hugging-face" and jsonl.recognises(file):  # a data set may hold offsets too
        return _ANY_RECORDS
    if file.is_arrow and name in ("brat", "webanno", "pubtator", "conll", "text"):
        raise Place(file.path).error(f"a Parquet or Arrow file is not {name}; leave out --format")
    for each in named:
        if len(named) == 1 or each.recognises(file):
            return each
    raise Place(file.path).error(f"its keys are not those of any {name} file; leave out --format")
