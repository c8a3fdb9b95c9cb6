"""Doing something at intervals while other work goes on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def repeating(seconds: float, action: Callable[[], object], *despite: type[Exception]) -> Iterator[None]:
    """Call `action` from a thread every so many seconds, until the block ends. The errors named are ignored."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            with suppress(*despite):
                action()

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
