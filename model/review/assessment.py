"""From the models' readings to a review. It trains nothing, so it is quick."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median
from types import MappingProxyType
from typing import Any

from .. import constants
from ..learning.documents import Mended, TrainingDocument
from ..learning.vote import USUAL
from ..progress import Progress, silent
from ..text import Span, tokenized, trimmed_spans
from ..text.decisions import latest_of
from .annotations import AnnotatedText, Annotator, Effort, Reading
from .comparing import Tally
from .confusion import confusion
from .discrepancies import Comparison, Discrepancy, Kind, Sharpness, is_one_place, one_for_a_place
from .findings import Checked, Finding, listed, with_chances, with_verdicts
from .habits import blind_trial
from .precedents import Elsewhere, Precedents
from .records import Concern, name_annotators, records

_SURE_SHARE = 0.5  # of its spans the model is taken to be sure of
_CAUTION = (
    "The model is still too weak to judge these annotations, so it can miss errors and be unsure of those that it"
    " lists. More annotated texts will help"
)


@dataclass(frozen=True)
class Review:
    findings: list[Finding]  # likeliest first
    annotators: list[dict[str, Any]]
    weights: dict[Annotator, float]  # in the vote, where it is not 1
    mended: dict[str, Mended]  # by key, for texts that only error-prone people labelled
    trusted: list[AnnotatedText]  # the texts that someone labelled whose work is not doubted
    confusion: list[dict[str, Any]]
    blind: dict[str, Any] | None
    examples: Counter[str]  # of each label
    caution: str | None  # if the model is too weak to judge

    def summary(self, names: Mapping[Any, str], forecast: object, labels: Iterable[str] = ()) -> dict[str, Any]:
        """All but the findings, as JSON. `labels` adds those that nobody has used."""

        def name(who: Annotator) -> str:
            return names.get(who) or ("Unknown" if who is None else who if isinstance(who, str) else f"Annotator {who}")

        counts = sorted((self.examples[label], label) for label in {*labels, *self.examples})
        return {
            "annotators": [{"name": name(each["id"])} | each for each in self.annotators],
            "forecast": forecast,
            "lacking_examples": {label: count for count, label in counts if count < constants.EXAMPLES_OF_A_LABEL},
            "blind": self.blind,
            "confusion": self.confusion,
            "caution": self.caution,
        }


def assess(
    texts: Sequence[AnnotatedText],
    readings: Mapping[str, Reading],
    efforts: Sequence[Effort] = (),
    verdicts: Mapping[str, bool] = MappingProxyType({}),
    progress: Progress = silent,
) -> Review:
    """Texts without a reading count only as precedents, and for the annotators' agreement.

    `verdicts` are the lead's, by finding id: True for a real error, and False for a finding that was dismissed.
    """
    _held = [tokenized(each.document) for text in texts for each in text.annotations]  # so each is tokenized once
    read = [text for text in texts if text.key in readings]
    sharpness, precedents = Sharpness.of(read, readings), Precedents(texts, readings)
    sure = median([span.score for text in read for span in readings[text.key].predicted] or [1])
    work, tallies = list[Checked](), list[Tally]()
    for text in read:
        progress("comparing", 0, 1)
        elsewhere = Elsewhere(precedents, text)
        for annotation in text.annotations:
            comparison = Comparison(annotation.document, readings[text.key].spans)
            places = one_for_a_place(with_verdicts(text, comparison.discrepancies(sharpness, elsewhere), verdicts))
            work.append(Checked(annotation, places))
            tallies.append(_tally(work[-1], comparison, sure))
    work = with_chances(work)
    named = name_annotators(read, tallies, efforts)
    weights = {who: each.weight for who, each in named.items() if each.weight < 1}
    if weights.keys() >= {each.annotator for each in tallies} - {None}:  # then there is no better work to prefer
        weights = {}

    findings, mended, in_order = list[Finding](), {}, iter(work)
    for text in read:
        progress("comparing", 0, 1)
        of_the_text = list(islice(in_order, len(text.annotations)))
        findings += listed(text, of_the_text, Elsewhere(precedents, text))
        for annotation, discrepancies in of_the_text:
            if (who := annotation.annotator) in weights and named[who].can_be_mended:
                is_decided = latest_of(text.decided(USUAL).rulings if text.decisions else [])
                if all(map(is_decided, trimmed_spans(annotation.document) ^ trimmed_spans(text.merged))):
                    undecided = (each for each in discrepancies if not any(map(is_decided, each.spans)))
                    mended[text.key] = _mended(text.merged, undecided)
    findings.sort(key=lambda finding: -finding["score"])
    trusted = [t for t in read if any(each.ground_truth or each.annotator not in weights for each in t.annotations)]
    for text in trusted:
        mended.pop(text.key, None)
    trusted = [text for text in trusted if text.merged.weight]
    return Review(
        findings,
        records(texts, tallies, efforts, work, named),
        weights,
        mended,
        trusted,
        confusion(trusted, readings, findings),
        blind_trial(efforts, [who for who in named if named[who].concern is not Concern.OWN_RULES]),
        Counter(span.label for text in texts for span in text.merged.spans),
        _CAUTION if not read or sharpness.slope < constants.WEAK_SLOPE else None,
    )


def _tally(checked: Checked, comparison: Comparison, sure: float) -> Tally:
    """The annotation's departures from what the model is `sure` of, but for the places that a lead has dismissed."""
    dismissed = [span for each in checked.discrepancies if each.verdict is False for span in each.spans]

    def is_right(span: Span) -> bool:
        return any(is_one_place(span, other) for other in dismissed)

    fates = comparison.fates(sure, is_right).values()
    unsupported = _SURE_SHARE * sum(not is_right(span) for span in comparison.unsupported())
    errors = sum(fate is not None for fate in fates)
    return Tally(checked.annotation.annotator, errors + unsupported, len(fates) + unsupported)


def _mended(document: TrainingDocument, discrepancies: Iterable[Discrepancy]) -> Mended:
    """In doubt it has a span rather than none, as too few spans teach a model to leave entities out."""
    needed = {Kind.MISSED: constants.LEAST_TO_LEARN, Kind.SPURIOUS: 1 - constants.LEAST_TO_LEARN}
    likely = [each for each in discrepancies if each.score >= needed.get(each.kind, constants.LIKELY)]
    spans = trimmed_spans(document) - {each.marked for each in likely}
    spans |= {Span(span.start, span.end, span.label) for each in likely if (span := each.proposed)}
    return Mended(document.digest, tuple(sorted(spans)))
