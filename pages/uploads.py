"""A file that a lead sends with a form."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import request

from ..formats.hints import Hints
from ..model.errors import PyramidError
from ..model.text import well_formed

MOST_BYTES = 20_000_000
TOO_LARGE = (
    f"an upload may have {MOST_BYTES // 10**6} MB: whoever runs the backend can add a larger file with a command"
)
_NAME_BYTES = 200


@contextmanager
def uploaded(warnings: list[str]) -> Iterator[Path]:
    """The form's file, under its own name in a folder of its own. Errors and `warnings` then lose that folder."""
    if not (file := request.files.get("file")) or not file.filename:
        raise PyramidError("choose a file first")
    name = re.split(r"[/\\]", "".join(filter(str.isprintable, well_formed(file.filename))))[-1].strip()
    if not name.strip(".") or len(name.encode()) > _NAME_BYTES:
        raise PyramidError(f"the file needs a name, of at most {_NAME_BYTES} bytes: rename it")
    with tempfile.TemporaryDirectory(prefix="pyramid-") as folder:
        file.save(path := Path(folder, name))
        try:
            if path.stat().st_size > MOST_BYTES:
                raise PyramidError(TOO_LARGE)
            yield path
        except (PyramidError, OSError) as error:
            raise PyramidError(str(error).replace(f"{folder}/", "")) from None
        warnings[:] = [each.replace(f"{folder}/", "") for each in warnings]


def hints() -> Hints:
    """What the form says about a file of labelled texts."""
    return Hints(*(request.form.get(name, "").strip() or None for name in Hints._fields))
