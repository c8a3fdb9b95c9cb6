"""Loading a Hugging Face model by its name or folder, without running any code that comes with it."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from unittest.mock import patch

import torch
from huggingface_hub import snapshot_download
from transformers import AutoConfig, AutoTokenizer, dynamic_module_utils, modeling_utils

from ..errors import PyramidError

T = TypeVar("T")

_MAX_PIECES = 512
_PATCHING = threading.RLock()


def load(name: str, read: Callable[[str], T]) -> T:
    """`read` gets an earlier download if possible, so that only the first use needs the network.

    Meanwhile transformers lacks the function that runs a model's Python files. `trust_remote_code=False` is not enough:
    GLiNER does not pass it on, and LightGlue's config reads that setting from the model's own file.
    """
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise PyramidError("there is no such folder")
    with (
        _PATCHING,
        patch.object(dynamic_module_utils, "get_class_in_module", _refuse),
        patch.object(dynamic_module_utils, "TIME_OUT_REMOTE_CODE", 0),  # or it would ask the user whether to run it
        patch.object(modeling_utils, "is_kernel", lambda _: False),  # a config may name code on the hub for attention
    ):
        try:
            return read(snapshot_download(name, local_files_only=True))
        except PyramidError:
            raise
        except Exception:  # a folder, or not downloaded yet, or only in part
            return read(name)


def _refuse(*_: object, **__: object) -> NoReturn:
    raise PyramidError("it needs code of its own, which is never run")


def read_config(source: str) -> Any:
    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    config._attn_implementation = None  # the library's own, whichever the model's author had
    if hasattr(config, "reference_compile"):  # ModernBERT would compile itself, which needs a C compiler
        config.reference_compile = False
    return config


def read_model(kind: Any, source: str, config: Any) -> tuple[Any, list[str]]:
    """The model of a `kind` such as `AutoModel`, and the names of the weights that its checkpoint lacks."""
    options = {"dtype": torch.float32, "weights_only": True, "trust_remote_code": False, "output_loading_info": True}
    model, loading = kind.from_pretrained(source, config=config, **options)
    return model, sorted(loading["missing_keys"])


def read_tokenizer(source: str, **settings: bool) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False, **settings)
    except (ImportError, ValueError) as error:
        if "sentencepiece" not in str(error).lower() or find_spec("sentencepiece"):
            raise
        raise PyramidError("its tokenizer needs two more packages: pip install sentencepiece protobuf") from None
    if not tokenizer.is_fast:
        raise PyramidError("its tokenizer gives no character offsets")
    return tokenizer


def most_pieces(tokenizer: Any, config: Any) -> int:
    """The word pieces that a model is given at once."""
    positions = getattr(config, "max_position_embeddings", 0) - 2  # RoBERTa reserves two; T5 and XLNet have none
    return int(min(_MAX_PIECES, tokenizer.model_max_length, positions if positions > 0 else _MAX_PIECES))
