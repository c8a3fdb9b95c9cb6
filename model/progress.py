"""The callback through which slow work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called between batches with a stage, the amount done and the total. It may raise to abandon the work."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
