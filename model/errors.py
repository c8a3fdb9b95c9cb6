"""The error that users are shown without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class PyramidError(Exception):
    """Something the user can mend. The message is one sentence that names the cause."""


class DamagedError(PyramidError):
    """A model folder is missing, or is not as it was written."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """For the imports of a package that only one of our extras installs."""
    try:
        yield
    except ImportError:
        raise PyramidError(f"{extra} is not installed: install this package with its extra, '.[{extra}]'") from None


@contextmanager
def loading(what: str) -> Iterator[None]:
    """For the libraries that load models, and their hubs, which raise many kinds of error."""
    try:
        yield
    except Exception as error:
        raise PyramidError(f"cannot load {what}: {first_line(error)}") from error


def explain(error: ValidationError) -> str:
    """Name the first invalid field and its fault. The value is left out, as it may be a secret or users' text."""
    first = error.errors()[0]
    fault = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        fault = "no such setting"
    elif first["type"] == "model_type":
        fault = "Input should be an object"
    where = ".".join(str(part) for part in first["loc"])
    return f"{where}: {fault}" if where else fault


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote in a message of ours. SQLAlchemy's hold the driver's as `orig`."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0] or type(error).__name__
