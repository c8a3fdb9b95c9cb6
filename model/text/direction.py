"""Whether a text is written from left to right, or from right to left."""

import unicodedata
from collections import Counter

_LOOKED_AT = 2000  # characters
_RIGHT_TO_LEFT = 0.4  # the least share of the words, as such texts quote Latin words far more than the other way round


def direction(text: str) -> str:
    """For HTML's `dir`. A browser would go by the first letter, and an Arabic text may well begin with a Latin name."""
    strong = (
        (kind for kind in map(unicodedata.bidirectional, word) if kind in ("L", "R", "AL"))
        for word in text[:_LOOKED_AT].split()
    )
    words = Counter(next(each, "") for each in strong)
    return "rtl" if (own := words["R"] + words["AL"]) > _RIGHT_TO_LEFT * (own + words["L"]) else "ltr"
