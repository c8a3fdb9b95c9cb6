"""The steps from entries to files that all formats share: choose the texts, fit them, sort them into parts, save."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...model.errors import PyramidError
from .. import files
from ..entries import Entry, Report
from . import fitting
from .corpus import Content, Corpus
from .registry import WRITERS
from .saving import check_path, save
from .splits import Shares


class Written(NamedTuple):
    path: Path | None
    texts: int
    content: Content


@dataclass(frozen=True)
class Output:
    """How and where to write. What cannot work is refused at once, before anything is read."""

    format: str
    path: Path | None = None  # None to leave the content to the caller, who prints it
    flat: bool = False
    shares: Shares | None = None  # of a split, for which `path` is a folder

    def __post_init__(self) -> None:
        if self.format not in WRITERS:
            raise PyramidError(f"cannot write the format {self.format!r}: choose one of {', '.join(WRITERS)}")
        writer = WRITERS[self.format]
        is_folder = bool(self.shares) or not writer.suffix
        if self.path:
            check_path(self.path, is_folder)
        elif self.shares or not writer.printable:
            what = "a split" if self.shares else f"the format {self.format}"
            raise PyramidError(f"{what} cannot be printed: name a {'folder' if is_folder else 'file'} with --out")

    def write(
        self, entries: Sequence[Entry], report: Report, parts: Sequence[str] = (), sources: Iterable[Path] = ()
    ) -> list[Written]:
        """`parts` has each entry's part of the split. `sources` are files that must not be replaced."""
        writer, paths, chosen = WRITERS[self.format], self._paths(entries), self._chosen(entries, report)
        entries = [entries[index] for index in chosen]
        if not writer.exact:
            entries = [fitting.fitted(entry, report) for entry in entries]
        if self.flat:
            entries = [fitting.flattened(entry, report) for entry in entries]
        if writer.span_keys is not None:
            fitting.count_other_span_keys(entries, writer.span_keys, report)
        members = [[new for new, old in enumerate(chosen) if not parts or parts[old] == name] for name in paths]
        suffix = self.path.suffix.lower() if self.path and not self.shares else writer.suffix
        contents = writer.write(Corpus(entries, members, suffix), report)
        written = list(map(Written, paths.values(), map(len, members), contents))
        save({each.path: each.content for each in written if each.path}, sources)
        return written

    def _paths(self, entries: Sequence[Entry]) -> dict[str, Path | None]:
        """By part. One with no share is not written, so a file of its name must not repeat the other parts."""
        if not (self.path and self.shares):
            return {"": self.path}
        paths: dict[str, Path | None] = {}
        for name, share in self.shares._asdict().items():
            path = self.path / f"{name}{WRITERS[self.format].suffix}"
            if share:
                paths[name] = path
            elif path.exists() and _holds_any(path, entries):
                raise PyramidError(f"{path} holds texts that would now be in another part too: delete or move it")
        return paths

    def _chosen(self, entries: Sequence[Entry], report: Report) -> list[int]:
        """Most formats cannot tell a text that nobody labelled from one that has no entities."""
        unlabelled = WRITERS[self.format].unlabelled
        if unlabelled == "always":
            return list(range(len(entries)))
        labelled = [index for index, entry in enumerate(entries) if not entry.unlabelled]
        fate = "left out" if labelled or unlabelled == "never" else "written without spans"
        for entry in entries:
            if entry.unlabelled:
                report.count(entry.place, "text", f"{fate}: {entry.unlabelled}")
        if not labelled and unlabelled == "never":
            raise PyramidError("; ".join([f"no labelled text to write as {self.format}", *report.warnings]))
        return labelled or list(range(len(entries)))


def _holds_any(path: Path, entries: Sequence[Entry]) -> bool:
    """Spacing does not count, as CoNLL does not keep it."""
    try:
        held = files.read([path], Report(wants_labels=False))
    except PyramidError:
        return False
    old, new = ({"".join(entry.record["text"].split()) for entry in each} for each in (held, entries))
    return not old.isdisjoint(new)
