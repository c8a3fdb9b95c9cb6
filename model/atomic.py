"""Writing a file or a folder so that nobody sees it half written."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, rescue: Callable[[Path], None] = lambda old: None) -> Iterator[Path]:
    """Give a hidden name to write to, which then takes the place and the mode of `path`. A failure changes nothing.

    `rescue` may take files out of a folder that was replaced, before the rest of it is deleted.
    """
    new, old = (path.with_name(f".{path.name:.40}.{uuid.uuid4().hex}") for _ in range(2))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield new
        if path.exists():
            shutil.copymode(path, new)
        if path.is_dir():
            path.rename(old)
        new.replace(path)
    except BaseException:
        if old.exists():
            old.rename(path)
        shutil.rmtree(new, ignore_errors=True)
        new.unlink(missing_ok=True)
        raise
    if old.exists():
        rescue(old)
        shutil.rmtree(old)
