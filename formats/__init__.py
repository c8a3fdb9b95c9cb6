"""Reading and writing files of documents. `registry.py` lists the formats. Nothing here imports torch."""

from .files import read_documents as read
from .vocabulary import read_vocabulary
from .writers.documents import write

__all__ = ["read", "read_vocabulary", "write"]
