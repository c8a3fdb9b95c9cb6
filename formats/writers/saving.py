"""Putting what a writer gives on disk. No file is left half written, and none is deleted."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...model.atomic import replacing
from ...model.errors import PyramidError
from .corpus import Content, Folder
from .spool import Spool


def check_path(path: Path, is_folder: bool) -> None:
    if is_folder and path.exists() and not path.is_dir():
        raise PyramidError(f"cannot write a folder of files to {path}, which is a file")
    if not is_folder and (path.is_dir() or not path.parent.is_dir()):
        raise PyramidError(f"cannot write {path}: name a file in a folder that exists")


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device."""
    return path.exists() and not (path.is_file() or path.is_dir())


def save(contents: Mapping[Path, Content], sources: Iterable[Path] = ()) -> None:
    """Files of the same name are replaced once all the new ones are whole, unless they are among the `sources`."""
    read = {path.resolve() for path in sources}
    with ExitStack() as stack:
        files = {path: each for path, each in contents.items() if not isinstance(each, Folder)}
        folders = {
            path: stack.enter_context(Spool(each.files)) for path, each in contents.items() if isinstance(each, Folder)
        }
        for path in files:
            _check_file(path, read)
        for path, named in folders.items():
            _check_folder(path, named, read)
        for path, pieces in files.items():
            _write(stack.enter_context(_in_place_of(path)), pieces)
        for path, named in folders.items():
            for name, content in named:
                with _in_place_of(path / name) as new:
                    _write(new, [content])


def _check_file(path: Path, read: Set[Path]) -> None:
    if path.resolve() in read:
        raise PyramidError(f"cannot write {path}, which is one of the files to read: give another --out")
    if path.is_dir():
        raise PyramidError(f"cannot write {path}, which is a folder")


def _check_folder(path: Path, files: Iterable[tuple[str, bytes]], read: Set[Path]) -> None:
    check_path(path, is_folder=True)
    others, changed = {each.name for each in path.glob("*.ann")}, None
    for name, content in files:
        others.discard(name)
        if name.endswith(".txt") and (path / name).is_file() and (path / name).read_bytes() != content:
            changed = changed or name
    if stale := min(others, default=changed):
        raise PyramidError(f"{path} holds other texts, such as {stale}: empty it, or name another folder")
    for name, _ in files:
        _check_file(path / name, read)


@contextmanager
def _in_place_of(path: Path) -> Iterator[Path]:
    if is_stream(path):
        yield path
        return
    try:
        with replacing(path.resolve()) as new:
            yield new
    except OSError as error:
        raise PyramidError(f"cannot write {path}: {error.strerror}") from None


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(pieces)
