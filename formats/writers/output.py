"""The steps from entries to files that all formats share: choose the texts, fit them, sort them into parts, save."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from ...model.errors import PyramidError
from .. import files
from ..entries import Entry, Report
from ..folders import BY_MODEL
from . import fitting, splits
from .corpus import Corpus, Folder
from .registry import WRITERS, Writer
from .saving import check_path, is_stream, save
from .spool import Spool


class Target(NamedTuple):
    """One of the files or folders to write."""

    part: str = ""  # of a split
    by_model: bool = False  # whether it takes the model's texts, as the format cannot mark them


class Written(NamedTuple):
    path: Path | None
    part: str
    texts: int
    by_model: int  # of those


@dataclass(frozen=True)
class Output:
    """How and where to write. What cannot work is refused at once, before anything is read."""

    format: str
    path: Path | None = None
    flat: bool = False
    shares: splits.Shares | None = None  # of a split, for which `path` is a folder
    group_by: str | None = None  # the key whose values stay in one part
    pipe: Callable[[bytes], object] | None = None  # takes the content if there is no `path`

    def __post_init__(self) -> None:
        if self.format not in WRITERS:
            raise PyramidError(f"cannot write the format {self.format!r}: choose one of {', '.join(WRITERS)}")
        if self.group_by is not None and not self.shares:
            raise PyramidError("--group-by keeps texts in one part of a split: give --split too, such as 80/10/10")
        is_folder = bool(self.shares) or not self._writer.suffix
        if self.path:
            check_path(self.path, is_folder)
        elif self.shares or not self._writer.printable:
            what = "a split" if self.shares else f"the format {self.format}"
            raise PyramidError(f"{what} cannot be printed: name a {'folder' if is_folder else 'file'} with --out")
        self._writer.write(Corpus([], [], 0, self._suffix), Report())  # which names any extra that it lacks

    def check_room_for_the_model(self) -> None:
        if not self._writer.marks_model and (not self.path or is_stream(self.path)):
            cause = f"{self.format} cannot mark the texts that a model labelled, so they need a file of their own"
            raise PyramidError(f"{cause}: name a file with --out")

    def write(
        self,
        entries: Iterable[Entry],
        report: Report,
        is_test: Callable[[str], bool] | None = None,
        sources: Iterable[Path] = (),
    ) -> list[Written]:
        """`entries` are gone through several times. `sources` are files that must not be replaced.

        `is_test` tells the texts of a fixed test set.
        """
        parts = splits.split(entries, self.shares, report, self.group_by, is_test) if self.shares else repeat("")
        targets, of_model = list[Target](), Counter[Target]()

        def placed() -> Iterator[Entry]:
            known = dict[Target, Target]()  # so that each entry costs only a reference
            for entry, part in self._chosen(entries, parts, report):
                target = Target(part, entry.by_model and not self._writer.marks_model)
                targets.append(known.setdefault(target, target))
                of_model[target] += entry.by_model
                entry = entry if self._writer.exact else fitting.fitted(entry, report)
                yield fitting.flattened(entry, report) if self.flat else entry

        with Spool(placed()) as fitted:
            texts = Counter(targets)
            paths = self._paths(texts, entries)
            if self._writer.span_keys is not None:
                fitting.count_other_span_keys(fitted, self._writer.span_keys, report)
            corpus = Corpus(fitted, [*map([*paths].index, targets)], len(paths), self._suffix)
            contents = dict(zip(paths.values(), self._writer.write(corpus, report), strict=True))
            save({path: content for path, content in contents.items() if path}, sources)
            if self.pipe and not isinstance(printed := contents.get(None, ()), Folder):
                for piece in printed:
                    self.pipe(piece)
        return [Written(path, each.part, texts[each], of_model[each]) for each, path in paths.items()]

    @property
    def _writer(self) -> Writer:
        return WRITERS[self.format]

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower() if self.path and not self.shares else self._writer.suffix

    def _paths(self, texts: Counter[Target], entries: Iterable[Entry]) -> dict[Target, Path | None]:
        """A target that is not wanted is not written, so a file of its name must not repeat the others."""
        if any(each.by_model for each in texts):
            self.check_room_for_the_model()
        if not self.path:
            return {Target(): None}
        named, wanted = {Target(): self.path}, {Target(), *texts}
        if self.shares:
            named = {Target(part): self.path / f"{part}{self._writer.suffix}" for part in self.shares._fields}
            wanted |= {each for each, share in zip(named, self.shares, strict=True) if share}
        if not self._writer.marks_model:
            first = next(iter(named))
            named[first._replace(by_model=True)] = self._for_the_model(named[first])
        for target, path in named.items():
            if target not in wanted and path.exists() and _holds_any(path, entries):
                raise PyramidError(f"{path} holds texts that would now be in another part too: delete or move it")
        return {target: path for target, path in named.items() if target in wanted}

    def _for_the_model(self, path: Path) -> Path:
        if self._writer.suffix:
            return path.with_name(f"{path.stem}.{BY_MODEL}{path.suffix}")
        folder = path.resolve() if path.name in ("", "..") else path
        return folder.parent / f"{folder.name}.{BY_MODEL}"

    def _chosen(
        self, entries: Iterable[Entry], parts: Iterable[str | None], report: Report
    ) -> Iterator[tuple[Entry, str]]:
        """Most formats cannot tell a text that nobody labelled from one that has no entities."""
        unlabelled, has_labels = self._writer.unlabelled, any(not entry.unlabelled for entry in entries)
        is_kept = unlabelled == "always" or (unlabelled == "if all are" and not has_labels)
        for entry, part in zip(entries, parts, strict=False):
            if entry.unlabelled and unlabelled != "always":
                fate = "written without spans" if is_kept else "left out"
                report.count(entry.place, "text", f"{fate}: {entry.unlabelled}")
            if part is not None and (is_kept or not entry.unlabelled):
                yield entry, part
        if not has_labels and unlabelled == "never":
            raise PyramidError("; ".join([f"no labelled text to write as {self.format}", *report.warnings]))


def _holds_any(path: Path, entries: Iterable[Entry]) -> bool:
    """Spacing does not count, as CoNLL does not keep it."""
    try:
        held = {"".join(entry.record["text"].split()) for entry in files.read([path], Report(wants_labels=False))}
    except PyramidError:
        return False
    return any("".join(entry.record["text"].split()) in held for entry in entries)
