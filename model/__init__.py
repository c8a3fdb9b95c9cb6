"""Text in, nested spans out. Importing this package does not load torch; using `Tagger` does."""

from typing import TYPE_CHECKING, Any

from .errors import PyramidError
from .text import Span

if TYPE_CHECKING:
    from .runtime.tagger import Tagger

__all__ = ["PyramidError", "Span", "Tagger"]


def __getattr__(name: str) -> Any:
    if name == "Tagger":
        from .runtime.tagger import Tagger

        return Tagger
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
