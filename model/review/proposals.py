"""The phrases that are most worth deciding: those on which the suggestions are expected to make the most errors."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from .. import constants
from ..suggest.recommender import Suggested
from ..text import Document, Span, TokenizedText, tokenized, trimmed_spans
from ..text.decisions import PhraseRules
from .findings import in_context


def propose(open_: Sequence[Suggested], annotated: Sequence[Document], decided: PhraseRules) -> list[dict[str, Any]]:
    """A score is a chance, and is near a half if the annotators label the phrase in two ways. So it tells of both.

    The more annotated texts have a phrase, the less a decision tells that the memory and the model do not know.
    """
    places, errors = defaultdict[str, dict[tuple[int, int], Span]](dict), defaultdict[str, float](float)
    suggested = defaultdict[str, Counter[str]](Counter)
    for index, (shown, candidates, *_) in enumerate(open_):
        chosen = set(shown.spans)
        for span, _ in candidates:
            phrase = _words(shown, span)
            errors[phrase] += 1 - span.score if span in chosen else span.score
            places[phrase].setdefault((index, span.start), span)
            suggested[phrase].update([span.label] * (span in chosen))
    marked = defaultdict[str, Counter[str]](Counter)
    for document in annotated:
        for span in trimmed_spans(document):
            marked[_words(document, span)][span.label] += 1
    known = [tokenized(each).phrase for each in annotated]

    def worth(phrase: str) -> float:
        tokens = TokenizedText(phrase).phrase
        return errors[phrase] / (1 + sum(tokens in text for text in known))

    worthwhile = sorted(
        (each for each in errors if len(places[each]) > 1 and each not in decided), key=worth, reverse=True
    )
    proposals = []
    for phrase in worthwhile[: constants.PROPOSALS]:
        (index, _), span = next(iter(places[phrase].items()))
        proposals.append(
            {
                "phrase": phrase,
                "occurrences": len(places[phrase]),
                "expected_errors": round(errors[phrase], 1),
                "suggested": dict(suggested[phrase].most_common()),
                "annotated": dict(marked[phrase].most_common()),
                "example": in_context({"start": span.start, "end": span.end}, open_[index].shown.text),
            }
        )
    return proposals


def _words(document: Document, span: Span) -> str:
    return " ".join(document.text[span.start : span.end].split())
