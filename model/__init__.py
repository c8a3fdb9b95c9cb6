"""Text in, nested spans out. Importing this package does not load torch; using `Tagger`, `train` or `evaluate` does."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import PyramidError
from .linking.vocabulary import Concept
from .text import Attribute, Choice, Document, Link, Relation, Span

__all__ = [
    "Attribute",
    "Choice",
    "Concept",
    "Document",
    "Link",
    "PyramidError",
    "Relation",
    "Span",
    "Tagger",
    "evaluate",
    "train",
]

if TYPE_CHECKING:
    from .api import evaluate, train
    from .runtime.tagger import Tagger
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module(".api", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
