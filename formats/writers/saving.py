"""Putting what a writer gives on disk. No file is left half written, and none is deleted."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ...model.atomic import replacing
from ...model.errors import PyramidError
from .corpus import Content


def check_path(path: Path, is_folder: bool) -> None:
    if is_folder and path.exists() and not path.is_dir():
        raise PyramidError(f"cannot write a folder of files to {path}, which is a file")
    if not is_folder and (path.is_dir() or not path.parent.is_dir()):
        raise PyramidError(f"cannot write {path}: name a file in a folder that exists")


def save(contents: Mapping[Path, Content], sources: Iterable[Path] = ()) -> None:
    """Files of the same name are replaced, unless they are among the `sources` that were read."""
    files: dict[Path, bytes] = {}
    for path, content in contents.items():
        if isinstance(content, bytes):
            files[path] = content
            continue
        check_path(path, is_folder=True)
        files |= {path / name: each for name, each in content.items()}
        stale = sorted(each.name for each in path.glob("*.ann") if each.name not in content)
        stale += sorted(each.name for each in path.glob("*.txt") if _would_change(each, content))
        if stale:
            raise PyramidError(f"{path} holds other texts, such as {stale[0]}: empty it, or name another folder")
    read = {path.resolve() for path in sources}
    for path in files:
        if path.resolve() in read:
            raise PyramidError(f"cannot write {path}, which is one of the files to read: give another --out")
        if path.is_dir():
            raise PyramidError(f"cannot write {path}, which is a folder")
    for path, content in files.items():
        _replace(path, content)


def _would_change(file: Path, contents: Mapping[str, bytes]) -> bool:
    return file.name in contents and file.is_file() and file.read_bytes() != contents[file.name]


def _replace(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(content)
        return
    try:
        with replacing(path.resolve()) as new:
            new.write_bytes(content)
    except OSError as error:
        raise PyramidError(f"cannot write {path}: {error.strerror}") from None
