"""Grouping items of different lengths into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Consecutive items whose sizes add up to at most `budget`. A larger item is a batch of its own."""
    batch: list[T] = []
    total = 0
    for item in items:
        if batch and total + size(item) > budget:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch


def take(items: Iterable[T], size: Callable[[T], int], budget: int) -> list[T]:
    """The first items, until their sizes reach `budget`. No further item is read."""
    taken = []
    for item in items if budget > 0 else ():
        taken.append(item)
        if (budget := budget - size(item)) <= 0:
            break
    return taken
