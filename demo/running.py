"""What the demo and the tutorial share: a login that is kept, and running until Ctrl-C."""

import json
import secrets
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from pyramid_ner.model import PyramidError

from .servers import Login


def login_in(folder: Path) -> Login:
    path = folder / "login.json"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        login = Login("demo@example.com", secrets.token_hex(6), secrets.token_hex(20))
        write_privately(path, json.dumps(asdict(login)))
    return Login(**json.loads(path.read_text()))


def write_privately(path: Path, text: str) -> None:
    path.touch(mode=0o600)  # as a folder that was made beforehand may be open to others
    path.write_text(text)


def until_stopped(run: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        run()
    except KeyboardInterrupt:
        print("\nStopped.")
    except PyramidError as error:
        sys.exit(f"error: {error}")
