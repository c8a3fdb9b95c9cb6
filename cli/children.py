"""The processes that `serve` starts, restarts and stops: workers and a private Redis."""

import logging
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from pydantic import SecretStr

from ..backend.settings import Settings
from . import tether

log = logging.getLogger(__name__)

_RESTART_SECONDS = 2
_REDIS_STOP_SECONDS = tether.GRACE_SECONDS / 2


def start_redis(running: ExitStack) -> SecretStr | None:
    """Start a Redis that only this user can reach and that saves nothing. Returns its URL, if there is a program."""
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None or os.name != "posix":
        log.info("No redis-server or valkey-server on the PATH: workers take their jobs straight from the database")
        return None
    # A socket's path has room for about a hundred bytes.
    parent = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
    folder = running.enter_context(tempfile.TemporaryDirectory(prefix="pyramid-", dir=parent))
    socket = f"{folder}/redis.sock"
    flags = ["--port", "0", "--unixsocket", socket, "--unixsocketperm", "600", "--save", "", "--dir", folder]
    running.enter_context(_kept_alive("Redis", tether.tethered([program, *flags], _REDIS_STOP_SECONDS), os.environ))
    log.info("Started a private %s at %s", program, url := f"unix://{quote(socket)}")
    return SecretStr(url)


def start_workers(running: ExitStack, settings: Settings) -> None:
    command = [*tether.PYTHON, str(__package__), "worker", "--tethered"]
    running.enter_context(_kept_alive("A worker", command, os.environ | settings.as_environment(), settings.workers))


@contextmanager
def _kept_alive(name: str, command: list[str], environment: Mapping[str, str], copies: int = 1) -> Iterator[None]:
    """The copies are stopped all at once, so that many take no longer than one."""
    leaving = threading.Event()

    def supervise() -> None:
        while not leaving.is_set():
            # In a group of its own, so that Ctrl-C reaches `serve` alone, which stops things in order.
            # But in the same session: Linux shares the cores equally between sessions, whatever their priority.
            with subprocess.Popen(
                command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0
            ) as child:
                while child.poll() is None and not leaving.wait(0.2):
                    pass
                if child.returncode is not None:
                    log.error("%s ended with status %d, and will be started again", name, child.returncode)
                try:
                    child.communicate(timeout=tether.GRACE_SECONDS + 2)  # closes its standard input
                except subprocess.TimeoutExpired:
                    child.kill()
            leaving.wait(_RESTART_SECONDS)

    threads = [threading.Thread(target=supervise, name=name, daemon=True) for _ in range(copies)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        leaving.set()
        for thread in threads:
            thread.join()
