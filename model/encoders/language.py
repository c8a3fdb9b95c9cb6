"""How much of some texts is not in English, by py3langid (a kept fork of Lui and Baldwin's langid.py, ACL 2012)."""

import heapq
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from .. import constants
from ..cache import digest
from ..text.intervals import Interval, middle, resampled_ratio

# English; Nigerian Pidgin, for which it takes some informal English; and no language.
_NOT_FOREIGN = "en", "pcm", "zxx"


class Foreign(NamedTuple):
    """The part of some texts that is in other languages than English."""

    share: float  # of their bytes in UTF-8, which evens out the scripts
    interval: Interval  # wide where there is little text, as a line of names may pass for any language
    language: str  # the ISO 639 code of the commonest, or empty

    def __str__(self) -> str:
        return f'{self.share:.0%} of the text is clearly not in English (mostly "{self.language}")'


def foreign_part(texts: Iterable[str]) -> Foreign:
    """A long text may have several languages, so pieces are judged. Their sample changes little as texts are added."""
    step = constants.LANGUAGE_CHARACTERS
    pieces = (text[start : start + step] for text in texts for start in range(0, len(text), step))
    foreign, rows = Counter[str](), []
    for piece in heapq.nsmallest(constants.LANGUAGE_PIECES, set(pieces), key=digest):
        language, size = _foreign_language(piece), len(piece.encode(errors="replace"))
        if language:
            foreign[language] += size
        rows.append((size if language else 0, size))
    if not foreign:
        return Foreign(0, (0, 0), "")
    share = foreign.total() / sum(size for _, size in rows)
    return Foreign(share, middle(resampled_ratio(rows)), foreign.most_common(1)[0][0])


def _foreign_language(piece: str) -> str:
    """Empty if it may be English. A few words of Spanish may as well be Galician, so no one language has to be sure."""
    chances = dict(ranked := _detector().rank(piece))
    language, chance = ranked[0]
    return language if chance > constants.ODDS_AGAINST_ENGLISH * max(chances[each] for each in _NOT_FOREIGN) else ""


@cache
def _detector() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
