"""What was worked out from texts, such as a segment's vectors, in files that processes and machines can share."""

import hashlib
import logging
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .atomic import replacing

log = logging.getLogger(__name__)

NO_TASK = 0
"""The owner of a text that came with no task id."""

_CHECKSUM_BYTES = 4


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """A damaged entry is a miss and a failed write is skipped: the cache only ever saves time.

    An entry's name begins with the digest of the whole text that it came from, its `source`. Empty files in `owners/`
    say which task had which text, so that a task's entries can be found once its text is gone.
    """

    folder: Path

    def get(self, source: str, key: str) -> bytes | None:
        path = self._path(source, key)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if len(content) <= _CHECKSUM_BYTES or content[:_CHECKSUM_BYTES] != _checksum(content[_CHECKSUM_BYTES:]):
            return None
        with suppress(OSError):
            os.utime(path)
        return content[_CHECKSUM_BYTES:]

    def put(self, source: str, key: str, content: bytes) -> None:
        try:
            with replacing(self._path(source, key)) as new:
                new.write_bytes(_checksum(content) + content)
        except OSError as error:
            log.warning("Could not write to the encoding cache: %s", error)

    def claim(self, project: str, task: int, text: str) -> None:
        path = self.folder / "owners" / project / f"{task}-{digest(text)}"
        with suppress(OSError):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()

    def release(self, project: str, is_gone: Callable[[int], bool] | None = None) -> None:
        """Delete the entries of the project's tasks that are gone, or else of all its tasks."""
        owners = self.folder / "owners" / project
        claims = [path for path in owners.glob("*-*") if is_gone is None or is_gone(int(path.name.partition("-")[0]))]
        sources: dict[str, set[str]] = defaultdict(set)
        for source in (claim.name.partition("-")[2] for claim in claims):
            sources[source[:2]].add(source)
        for start, wanted in sources.items():
            for path in (self.folder / start).glob("*"):
                if path.name.lstrip(".").partition("-")[0] in wanted:  # a killed writer leaves a hidden one
                    path.unlink(missing_ok=True)
        for claim in claims:
            claim.unlink(missing_ok=True)
        if is_gone is None:
            shutil.rmtree(owners, ignore_errors=True)

    def shrink(self, limit: int) -> None:
        """Delete the entries used longest ago, until at most `limit` bytes are left."""
        entries = []
        for path in self.folder.glob("??/*"):
            with suppress(OSError):
                entries.append((path.stat(), path))
        for stat, path in sorted(entries, key=lambda entry: entry[0].st_mtime, reverse=True):
            limit -= stat.st_size
            if limit < 0:
                path.unlink(missing_ok=True)

    def _path(self, source: str, key: str) -> Path:
        return self.folder / source[:2] / f"{source}-{digest(key)[:16]}"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)
