"""Keeping transformers from running Python files that come with a model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn
from unittest.mock import patch

from transformers import dynamic_module_utils

from ..errors import PyramidError

_PATCHING = threading.RLock()


@contextmanager
def own_code_refused() -> Iterator[None]:
    """Take away the function that runs them, while a model is loaded.

    `trust_remote_code=False` is not enough: it does not reach a model's nested configs, and LightGlue's reads that
    setting from the model's own file.
    """

    def refuse(*_: object, **__: object) -> NoReturn:
        raise PyramidError("it needs code of its own, which is never run")

    with _PATCHING, patch.object(dynamic_module_utils, "get_class_in_module", refuse):
        yield
