"""Ending a child with its parent, even a killed one: the parent holds the child's standard input, which then closes.

Run as a script, this gives the same to a program that cannot watch for it itself.
"""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

GRACE_SECONDS = 8
PYTHON = [sys.executable, "-P", "-m"]  # -P: a file in the current folder cannot shadow a module


def stop_with_parent(stopping: threading.Event, seconds: float = GRACE_SECONDS) -> None:
    """Set `stopping` when the parent lets go. Exit anyway if that has no effect, as in the middle of a download."""
    # On Windows, importing a library such as torch or scipy hangs while a thread waits on standard input itself.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        while os.read(pipe, 1):
            pass
        stopping.set()
        time.sleep(seconds)
        os._exit(1)

    threading.Thread(target=watch, name="tether", daemon=True).start()


def tethered(command: list[str], seconds: float) -> list[str]:
    """A command that runs `command`, and gives it so many seconds to stop before it is killed."""
    return [*PYTHON, __name__, str(seconds), *command]


def _run_tethered(command: list[str], seconds: float) -> int:
    stopping = threading.Event()
    stop_with_parent(stopping, 2 * seconds)
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as program:
        while program.poll() is None and not stopping.wait(0.2):
            pass
        program.terminate()
        try:
            return program.wait(seconds)
        except subprocess.TimeoutExpired:
            program.kill()
            return 1


if __name__ == "__main__":
    sys.exit(_run_tethered(sys.argv[2:], float(sys.argv[1])))
