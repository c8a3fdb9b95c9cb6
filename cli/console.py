"""Results go to standard output; progress, warnings and logs to standard error."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..model.progress import Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """With each control character spelt out, so that a title or a label cannot move the cursor or fake a line."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(line: str = "") -> None:
    print(printable(line), flush=True)


def tell(line: str) -> None:
    print(printable(line), file=sys.stderr)


def warn(line: str) -> None:
    tell(f"warning: {line}")


def print_bytes(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


@contextmanager
def progress_bars(hidden: bool = False) -> Iterator[Progress]:
    """One bar for each stage that reports. A total of 0 is one that is not known yet."""
    columns = *rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn()
    stages: dict[str, rich.progress.TaskID] = {}
    bars = rich.progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=hidden)

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            bars.start()
            stages[stage] = bars.add_task(stage, total=None)
        bars.update(stages[stage], completed=done, total=total or None)

    try:
        yield report
    finally:
        if stages:
            bars.stop()


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def start_logging(role: str) -> None:
    (handler := logging.StreamHandler()).setFormatter(_Formatter(f"%(asctime)s {role} %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("pyramid_ner").setLevel(logging.INFO)
