"""Label Studio and `pyramid-ner serve` as child processes on loopback, for the demo, the tests and the benchmarks."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from pyramid_ner.cli import tether
from pyramid_ner.model import PyramidError

LABEL_STUDIO_BIN = Path(__file__).resolve().parents[1] / ".venv-label-studio" / "bin"

_START_SECONDS = 600
_STOP_SECONDS = 30  # `serve` finishes its requests, then waits for its workers and for Redis
# What `serve`, Label Studio and label-studio-ml write once they hold a port.
_LISTENING = re.compile(rb"(?:Listening on|development server at|Running on) http://\S+:([0-9]+)\D")
_OUR_VARIABLES = ("PYRAMID_", "LABEL_STUDIO_", "BASIC_AUTH_")


@dataclass(frozen=True)
class Login:
    email: str
    password: str
    token: str


@dataclass
class Server:
    url: str
    process: subprocess.Popen[bytes]  # the tether, whose one child is the server
    log: Path
    log_start: int = 0  # where the lines of this start begin

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-10:])
            raise PyramidError(f"the server for {self.url} has stopped. {self.log} ends with:\n{last_lines}")

    def wait_until_up(self) -> "Server":
        """Only its own log tells which port it got: if another server took that first, Label Studio takes the next."""
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            self.check_alive()
            if listening := _LISTENING.search(self.log.read_bytes(), self.log_start):
                self.url = f"http://127.0.0.1:{int(listening[1])}"
                with suppress(httpx.TransportError):
                    if httpx.get(f"{self.url}/health", follow_redirects=True, trust_env=False).is_success:
                        return self
            time.sleep(0.1)
        raise PyramidError(f"{self.url} did not answer within {_START_SECONDS} s: see {self.log}")


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def label_studio(folder: Path, port: int, login: Login, **settings: str) -> AbstractContextManager[Server]:
    """A Label Studio that makes no calls home and may call a local backend."""
    command = [str(LABEL_STUDIO_BIN / "label-studio"), "start", "--no-browser", "--internal-host", "127.0.0.1"]
    variables = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
        "LABEL_STUDIO_USERNAME": login.email,
        "LABEL_STUDIO_PASSWORD": login.password,
        "LABEL_STUDIO_USER_TOKEN": login.token,
        "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "LATEST_VERSION_CHECK": "false",
        "ML_BLOCK_LOCAL_IP": "false",
        "SSRF_PROTECTION_ENABLED": "false",
    }
    return _started(command, port, variables | settings, folder)


def backend(
    folder: Path, port: int, flags: Sequence[str] = (), variables: Mapping[str, str] | None = None
) -> AbstractContextManager[Server]:
    command = [sys.executable, "-m", "pyramid_ner.cli", "serve", "--data-dir", str(folder), *flags]
    return _started(command, port, variables or {}, folder)


@contextmanager
def _started(command: list[str], port: int, variables: Mapping[str, str], folder: Path) -> Iterator[Server]:
    """The server may not be up yet. Settings in the caller's environment, meant for real servers, do not reach it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    log = folder.with_suffix(".log")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OUR_VARIABLES)}
    start = log.stat().st_size if log.exists() else 0
    with (
        log.open("ab") as output,
        subprocess.Popen(
            tether.tethered([*command, "--port", str(port)], _STOP_SECONDS),
            env=inherited | dict(variables) | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        yield Server(f"http://127.0.0.1:{port}", process, log, start)
