"""Keeping the data folder, which holds annotated texts, from the machine's other users."""

import logging
import os
import stat
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

_OUR_FOLDERS = "models", "cache", "encoders", "vocabularies", "downloads"


def make_private(folder: Path, database_file: str) -> None:
    """Close the folder and the database in it. A folder that was opened to its group alone stays open to the group.

    A folder that is not ours to close, such as /tmp or another user's, gets private folders inside it.
    """
    if os.name != "posix":
        return
    mode = folder.stat().st_mode
    is_for_group = mode & stat.S_IRWXG and not mode & stat.S_IRWXO
    barred = stat.S_IRWXO if is_for_group else stat.S_IRWXO | stat.S_IRWXG
    paths = [folder / f"{database_file}{suffix}" for suffix in ("", "-wal", "-shm")]
    if mode & stat.S_ISVTX or not _close(folder, barred):
        for name in _OUR_FOLDERS:
            with suppress(OSError):
                (folder / name).mkdir()
            paths.append(folder / name)
    for path in paths:
        if path.exists() and not _close(path, barred):
            log.warning("Other users can read %s, and only its owner can change that", path)


def _close(path: Path, barred: int) -> bool:
    """Returns whether it is closed now."""
    try:
        if (mode := path.stat().st_mode) & barred:
            path.chmod(stat.S_IMODE(mode) & ~barred)
    except OSError:
        return False
    return True
