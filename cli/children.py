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

from ..backend.projects.job_kinds import JobKind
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
    command = tether.tethered([program, *flags], _REDIS_STOP_SECONDS)
    running.enter_context(_kept_alive("Redis", [command], os.environ))
    log.info("Started a private %s at %s", program, url := f"unix://{quote(socket)}")
    return SecretStr(url)


def start_workers(running: ExitStack, settings: Settings) -> None:
    """`settings.workers` take the short jobs. The long jobs and the downloads each get a worker, so none waits."""
    short, long = ([kind for kind in settings.job_kinds if kind.is_long == is_long] for is_long in (False, True))
    downloads, others = ([kind for kind in long if (kind is JobKind.DELIVER) == is_one] for is_one in (True, False))
    shares = filter(None, [*[short] * settings.workers, others, downloads] if settings.workers else [])
    commands = [[*tether.PYTHON, str(__package__), "worker", "--tethered", "--jobs", ",".join(each)] for each in shares]
    running.enter_context(_kept_alive("A worker", commands, os.environ | settings.as_environment()))


@contextmanager
def _kept_alive(name: str, commands: list[list[str]], environment: Mapping[str, str]) -> Iterator[None]:
    """The processes are stopped all at once, so that many take no longer than one."""
    leaving = threading.Event()

    def supervise(command: list[str]) -> None:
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

    threads = [threading.Thread(target=supervise, args=[command], name=name, daemon=True) for command in commands]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        leaving.set()
        for thread in threads:
            thread.join()
