"""Reading files for the commands."""

from collections.abc import Sequence
from pathlib import Path

from ..formats import files
from ..formats.entries import Entry, Report, Split
from ..formats.hints import NO_HINTS, Hints
from ..model.text import Document
from .console import tell


def read_documents(paths: Sequence[Path], hints: Hints = NO_HINTS, split: Split | None = None) -> list[Document]:
    """The texts that people labelled. A folder with several splits stands for `split`, and is refused without one."""
    return [entry.document for entry in read_labelled(paths, Report(wants_split=split), hints)]


def read_labelled(
    paths: Sequence[Path], report: Report, hints: Hints = NO_HINTS, *, also_the_models: bool = False
) -> list[Entry]:
    """Texts that a model labelled are refused as `dev` or `test`. Otherwise they are left out, unless asked for."""
    entries = files.only_labelled(files.read(paths, report, hints), paths, report)
    guessed = [entry for entry in entries if entry.by_model]
    if guessed and report.wants_split in ("dev", "test"):
        cause = f"a model labelled {len(guessed)} of these {len(entries)} texts, so a score on them would mean nothing"
        raise guessed[0].place.error(f"{cause}; use the dev or test part of a --split, which has only people's texts")
    if len(guessed) == len(entries):
        raise guessed[0].place.error("a model labelled all of these texts; name a file that has people's labels too")
    for entry in () if also_the_models else guessed:
        report.count(entry.place, "text", "left out: labelled by a model")
    warn(report)
    return [entry for entry in entries if also_the_models or not entry.by_model]


def read_texts(paths: Sequence[Path], hints: Hints = NO_HINTS) -> list[str]:
    """All texts to learn from, whether labelled or not."""
    entries = files.read(paths, report := Report(wants_split="train"), hints)
    warn(report)
    return [entry.document.text for entry in entries]


def warn(report: Report) -> None:
    for line in (*report.advice, *(f"warning: {warning}" for warning in report.warnings)):
        tell(line)
