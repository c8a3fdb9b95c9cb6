"""From the models' readings to a review. It trains nothing, so it is quick."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from types import MappingProxyType
from typing import Any

from .. import constants
from ..learning.documents import Mended, TrainingDocument
from ..progress import Progress, silent
from ..text import Span, cuts_words, marked_in, tokenized, trimmed_spans
from .annotations import AnnotatedText, Annotation, Annotator, Effort, Reading
from .comparing import Tally
from .confusion import confusion
from .discrepancies import Comparison, Discrepancy, Kind, Priors
from .findings import Finding, finding_id, listed
from .habits import blind_trial
from .precedents import Elsewhere, Precedents
from .records import Concern, Named, name_annotators, records

_KINDS = Kind.MISSED, Kind.SPURIOUS, Kind.WRONG_LABEL, Kind.WRONG_BOUNDARY
_SURE_SHARE = 0.5  # of its spans the model is taken to be sure of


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
    caution: str | None = None  # if the model is too weak to judge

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
    dismissed = {id_ for id_, is_error in verdicts.items() if not is_error}
    _held = [tokenized(each.document) for text in texts for each in text.annotations]  # so each is tokenized once
    read = [text for text in texts if text.key in readings]
    pairs = [(text, each) for text in read for each in text.annotations]
    comparisons = [Comparison(each.document, readings[text.key].spans) for text, each in pairs]
    sure = median([span.score for text in read for span in readings[text.key].predicted] or [1])
    tallies, fates = [], defaultdict[Annotator, Counter[Kind | None]](Counter)
    for (text, annotation), comparison in zip(pairs, comparisons, strict=True):
        progress("comparing", 0, 1)
        is_right = partial(_is_dismissed, dismissed, text, annotation)
        counts = defaultdict[Kind | None, float](float, Counter(comparison.fates(sure, is_right).values()))
        counts[Kind.SPURIOUS] = _SURE_SHARE * sum(not is_right(span) for span in comparison.unsupported())
        fates[annotation.annotator].update(counts)
        tallies.append(Tally(annotation.annotator, sum(counts.values()) - counts[None], sum(counts.values())))
    named = name_annotators(read, tallies, efforts)
    weights = {who: each.weight for who, each in named.items() if each.weight < 1}
    if weights.keys() >= fates.keys() - {None}:  # then there is no better work to prefer
        weights = {}
    inside_words = cuts_words(mark for text in texts for mark in marked_in(text.merged))
    priors, precedents = _priors(fates, named), Precedents((text.merged for text in texts), inside_words)

    findings, mended = list[Finding](), {}
    for (text, annotation), comparison in zip(pairs, comparisons, strict=True):
        progress("comparing", 0, 1)
        elsewhere, who = Elsewhere(precedents, text.merged), annotation.annotator
        discrepancies = comparison.discrepancies(priors[who], elsewhere)
        standing = [each for each in discrepancies if not _is_dismissed(dismissed, text, annotation, each.span)]
        findings += (each for each in listed(text, annotation, standing, elsewhere) if each["id"] not in verdicts)
        is_kept = trimmed_spans(annotation.document) == trimmed_spans(text.merged)
        if who in weights and named[who].can_be_mended and is_kept:
            mended[text.key] = _mended(text.merged, standing)
    findings.sort(key=lambda finding: -finding["score"])
    trusted = [t for t in read if any(each.ground_truth or each.annotator not in weights for each in t.annotations)]
    for text in trusted:
        mended.pop(text.key, None)
    trusted = [text for text in trusted if text.merged.weight]
    return Review(
        findings,
        records(texts, tallies, efforts, findings, named),
        weights,
        mended,
        trusted,
        confusion(trusted, readings, findings),
        blind_trial(efforts, [who for who in named if named[who].concern is not Concern.OWN_RULES]),
        Counter(span.label for text in texts for span in text.merged.spans),
    )


def _is_dismissed(dismissed: Container[str], text: AnnotatedText, annotation: Annotation, span: Span) -> bool:
    return bool(dismissed) and finding_id(text, annotation, span) in dismissed


def _priors(fates: Mapping[Annotator, Counter[Kind | None]], named: Mapping[Annotator, Named]) -> dict[Any, Priors]:
    """Most of a careful team's disagreements are the model's errors. Whatever a named person has beyond them is not."""

    def rates(counts: Counter[Kind | None]) -> dict[Kind, float]:
        return {kind: counts[kind] / (counts.total() or 1) for kind in _KINDS}

    usual = rates(sum((counts for who, counts in fates.items() if who not in named), Counter()))
    careful = {kind: constants.LEAST_PRIOR + constants.OWN_SHARE * usual[kind] for kind in _KINDS}
    own = {who: rates(counts) if who in named else usual for who, counts in fates.items()}
    return {who: {kind: careful[kind] + max(0, own[who][kind] - usual[kind]) for kind in _KINDS} for who in fates}


def _mended(document: TrainingDocument, discrepancies: Iterable[Discrepancy]) -> Mended:
    likely = [each for each in discrepancies if each.score >= constants.LIKELY]
    spans = trimmed_spans(document) - {each.marked for each in likely}
    spans |= {Span(span.start, span.end, span.label) for each in likely if (span := each.proposed)}
    return Mended(document.digest, tuple(sorted(spans)))
