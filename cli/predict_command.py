"""`predict`: a model on a file or a pipe of any size."""

import math
import sys
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from ..backend.settings import load_settings
from ..formats import jsonl, stream
from ..formats.entries import Report
from ..formats.hints import Hints
from ..model.batches import batches
from ..model.errors import PyramidError
from . import options
from .console import print_bytes, progress_bars
from .file_commands import warn

_HELP = "A file or a folder with the texts. Without it, or with -, standard input is read."
_THRESHOLD = "The score from which a span is printed, in place of the model's own. A lower one prints more."


def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="A model folder.")],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help=_HELP, allow_dash=True)] = None,
    threshold: Annotated[float | None, Option(min=0, max=1, help=_THRESHOLD)] = None,
    device: options.Device = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Print each text as JSON Lines, with the spans and any relations, attributes, concepts and choices found in it.

    If a fault late in the input ends the command, the lines that have been
    printed until then are right.
    """
    if threshold is not None and math.isnan(threshold):
        raise PyramidError("--threshold must be a number from 0 to 1")
    report = Report(wants_labels=False)
    parts = _open(file, report, Hints(format_, text_field, columns))

    from ..model.runtime.tagger import Tagger

    tagger, done = Tagger.load(folder, load_settings(device=device).device), 0
    if threshold is not None:
        tagger.set_threshold(threshold)
    with progress_bars(hidden=sys.stdout.isatty()) as progress:  # on one terminal, a bar would garble the results
        for entries, share in parts:
            total = round((done + len(entries)) / share) if share else 0
            progress("predicting", done, total)
            for batch in batches(entries, lambda entry: len(entry.record["text"]), stream.PART_BYTES):
                records = [entry.record for entry in batch]
                found = zip(records, tagger.annotate(record["text"] for record in records), strict=True)
                lines = [jsonl.with_found(record, each, chooses=bool(tagger.chooser)) for record, each in found]
                for line in lines if tagger.describer and tagger.describer.classes.relations else ():
                    line.setdefault("relations", [])
                print_bytes(jsonl.encode_lines(lines))
                progress("predicting", done := done + len(records), total)
        if done:
            progress("predicting", done, done)
    warn(report)


def _open(file: Path | None, report: Report, hints: Hints) -> Iterator[stream.Part]:
    """A file's first part is read now, so that a fault in it is told before the model is loaded.

    A pipe is left to fill meanwhile, as its format is told from what it holds.
    """
    if file is None and sys.stdin.isatty():
        raise PyramidError("name a FILE, pipe texts in, or give - to type them")
    if file is None or str(file) == "-":
        return stream.read_pipe(cast(BufferedIOBase, sys.stdin.buffer), report, hints)
    parts = stream.read_file(file, report, hints)
    return parts if file.is_fifo() else chain(list(islice(parts, 1)), parts)
