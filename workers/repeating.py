"""Doing something at intervals while other work goes on."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..model.errors import first_line


@contextmanager
def repeating(what: str, seconds: float, action: Callable[[], object]) -> Iterator[None]:
    """Call `action` from a thread every so many seconds, until the block ends. A failure is only logged."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            try:
                action()
            except Exception as error:
                logging.getLogger(__name__).warning("Could not %s: %s", what, first_line(error))

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
