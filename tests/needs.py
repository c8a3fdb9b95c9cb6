"""What some tests need from the machine."""

import os
import shutil
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
CHILDREN = ROOT / "tests/children"  # on the PYTHONPATH of the processes that tests start


def program(*names):
    """The path of the first of these programs. Without one the test is skipped, except in CI."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[-1]} is not installed: run `make test`")


def shared(name):
    """Corpora and recorded requests lie beside the checkout, as they are not ours to ship."""
    path = ROOT.parent / "shared" / name
    return path if path.exists() else pytest.skip(f"{path} is absent")


def eventually(condition, seconds=120, pause=0.1):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
    return value
