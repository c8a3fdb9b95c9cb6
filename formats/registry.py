"""The formats that are read. To add one, write its module in this folder and give it an entry here."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from . import brat, conll, jsonl, plain_text, token_json
from .entries import Entry, Report
from .input_file import InputFile
from .labelstudio import read_spans
from .labelstudio.read_tasks import from_json, from_rows, from_storage, is_json, is_rows, is_storage


class Format(NamedTuple):
    name: str
    recognises: Callable[[InputFile], bool]
    read: Callable[[InputFile, Report], Iterable[Entry]]
    spans_files: bool = False  # whether one text's annotations may lie in several files, which are then read as one


FORMATS = (
    Format("brat", brat.recognises, brat.read),
    Format("conll", conll.recognises, conll.read),
    Format("label-studio-storage", is_storage, partial(read_spans.read, from_storage), spans_files=True),
    Format("jsonl", jsonl.recognises, jsonl.read),  # early, as its lines may carry any other key
    Format("label-studio", is_json, partial(read_spans.read, from_json)),
    Format("pyramid", token_json.is_pyramid, token_json.read_pyramid),
    Format("dygie", token_json.is_dygie, token_json.read_dygie),
    Format("label-studio-rows", is_rows, partial(read_spans.read, from_rows)),
    Format("unlabelled-records", lambda file: file.is_json or file.is_table, jsonl.read),
    Format("text", lambda file: True, plain_text.read),
)
"""A file has the first format that recognises it."""
