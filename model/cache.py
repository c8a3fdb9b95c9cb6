"""The encoder's output on disk, one file for each segment, so that several processes and machines can share it."""

import hashlib
import logging
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cache:
    """A damaged entry is a miss and a failed write is skipped: the cache only ever saves time."""

    folder: Path

    def get(self, key: str) -> Tensor | None:
        path = self._path(key)
        try:
            vectors = safetensors.torch.load(path.read_bytes())["vectors"]
        except (OSError, SafetensorError, KeyError):
            return None
        with suppress(OSError):
            path.touch()
        return vectors

    def put(self, key: str, vectors: Tensor) -> None:
        path = self._path(key)
        aside = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            aside.write_bytes(safetensors.torch.save({"vectors": vectors}))
            aside.replace(path)
        except OSError as error:
            log.warning("Could not write to the encoding cache: %s", error)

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

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256(key.encode()).hexdigest()
        return self.folder / digest[:2] / digest[2:]
