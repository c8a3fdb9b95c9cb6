"""The installed `pyramid-ner` program, and a copy of what a release stored.

The tests in this folder hold the two promises: the public surface keeps working, and stored data keeps opening. They
use nothing but that surface, and no helper of the other tests, so that no later change has a reason to edit them.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

STORED = Path(__file__).with_name("format-1")


@dataclass
class Installation:
    folder: Path  # the current folder of every command

    def start(self, *arguments, variables=None, **options):
        command = [Path(sys.executable).with_name("pyramid-ner"), *map(str, arguments)]
        defaults = {"PYRAMID_DATA_DIR": "data", "PYRAMID_PRESET": "presets/tiny.toml", "HF_HUB_OFFLINE": "1"}
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | defaults | (variables or {}), **options)

    def run(self, *arguments, status=0, **variables):
        """The standard output of a command, or its standard error if it is meant to fail."""
        with self.start(*arguments, variables=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, errors = (each.decode() for each in process.communicate(timeout=300))
        assert process.returncode == status, errors
        return errors + output if status else output

    @contextmanager
    def serving(self, *flags, **variables):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with (
            self.start("serve", *flags, variables={"PYRAMID_PORT": str(port)} | variables) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http,
        ):
            try:
                self.wait(lambda: process.poll() is not None or http.get("/health").is_success)
                yield http
            finally:
                process.terminate()

    @staticmethod
    def wait(condition):
        for _ in range(1800):
            with suppress(httpx.TransportError):
                if value := condition():
                    return value
            time.sleep(0.1)
        pytest.fail("still not so after three minutes")


@pytest.fixture
def installation(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    return Installation(tmp_path)


@pytest.fixture
def second(installation):
    """The same, with the data folder and the model folder of the second release."""
    for name in ("data", "model"):
        shutil.rmtree(installation.folder / name)
    shutil.copytree(STORED.with_name("format-4"), installation.folder, dirs_exist_ok=True)
    return installation
