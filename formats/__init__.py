"""Reading and writing files of documents. `registry.py` lists the formats."""

from .writers.documents import write

__all__ = ["write"]
