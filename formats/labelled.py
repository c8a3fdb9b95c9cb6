"""Reading the labelled texts of files, so that a model's labels never pass for people's."""

from collections.abc import Sequence
from pathlib import Path

from . import files
from .entries import Entry, Report
from .hints import NO_HINTS, Hints


def read_labelled(
    paths: Sequence[Path], report: Report, hints: Hints = NO_HINTS, *, also_the_models: bool = False
) -> list[Entry]:
    """Texts that a model labelled are refused as `dev` or `test`. Otherwise they are left out, unless asked for."""
    entries = files.only_labelled(files.read(paths, report, hints), paths, report)
    guessed = [entry for entry in entries if entry.by_model]
    if guessed and report.wants_split in ("dev", "test"):
        cause = f"a model labelled {len(guessed)} of these {len(entries)} texts, so a score on them would mean nothing"
        raise guessed[0].place.error(f"{cause}; use the dev or test part of a split, which has only people's texts")
    if len(guessed) == len(entries):
        raise guessed[0].place.error("a model labelled all of these texts; name a file that has people's labels too")
    for entry in () if also_the_models else guessed:
        report.count(entry.place, "text", "left out: labelled by a model")
    return [entry for entry in entries if also_the_models or not entry.by_model]
