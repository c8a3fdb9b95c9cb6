"""A sequence that is kept in a temporary file, so that a large export can be read many times in little memory."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Generic, Self, TypeVar

T = TypeVar("T")

_BYTES_IN_MEMORY = 2**20


class Spool(Generic[T]):
    """Its file has no name, so nobody else can open it, and not even a killed process leaves it behind."""

    def __init__(self, items: Iterable[T]) -> None:
        self._file, self._count = SpooledTemporaryFile(_BYTES_IN_MEMORY), 0  # noqa: SIM115
        try:
            for item in items:
                pickle.dump(item, self._file)
                self._count += 1
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[T]:
        position = 0
        for _ in range(self._count):
            self._file.seek(position)
            item, position = pickle.load(self._file), self._file.tell()
            yield item
