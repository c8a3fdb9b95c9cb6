"""Reading files for the commands."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..formats import files, labelled
from ..formats.entries import Entry, Report, Split
from ..formats.hints import NO_HINTS, Hints
from ..model.presets import Preset
from ..model.text import Document
from .console import tell


def read_documents(paths: Sequence[Path], hints: Hints = NO_HINTS, split: Split | None = None) -> list[Document]:
    """The texts that people labelled. A folder with several splits stands for `split`, and is refused without one."""
    return [entry.document for entry in read_labelled(paths, Report(wants_split=split), hints)]


def read_labelled(
    paths: Sequence[Path], report: Report, hints: Hints = NO_HINTS, *, also_the_models: bool = False
) -> list[Entry]:
    entries = labelled.read_labelled(paths, report, hints, also_the_models=also_the_models)
    warn(report)
    return entries


def read_texts(paths: Sequence[Path], hints: Hints = NO_HINTS) -> list[str]:
    """All texts to learn from, whether labelled or not."""
    entries = files.read(paths, report := Report(wants_split="train"), hints)
    warn(report)
    return [entry.document.text for entry in entries]


def preset_for(named: Preset | None, texts: Iterable[str], device: str) -> Preset:
    """The one that is named, or else the one for the texts' language. The user is told before anything is trained."""
    from ..model.devices import choose_device
    from ..model.encoders.choice import choose_preset

    choose_device(device)  # a device that cannot be used is refused before anything else is said
    chosen = choose_preset(named, texts, device)
    if chosen.note:
        tell(f"warning: {chosen.note}" if chosen.is_unfit else f"{chosen.note}.")
    return chosen.preset


def warn(report: Report) -> None:
    for line in (*report.advice, *(f"warning: {warning}" for warning in report.warnings)):
        tell(line)
