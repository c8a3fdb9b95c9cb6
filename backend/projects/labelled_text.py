"""One text of a task with its annotations, and the merged labels that training, scores and exports all read."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...model.learning.consensus import Decisions, concept_rulings, consensus
from ...model.learning.documents import TrainingDocument
from ...model.learning.vote import Ballot, deciding
from ...model.learning.weights import Evidence
from ...model.linking.typed_names import Typed, typed_on, with_ids
from ...model.review.annotations import AnnotatedText, Annotation, Reading, fingerprint_of
from ...model.text import Document
from ...model.text.decisions import Decided
from ..store import Submission


class LabelledText(NamedTuple):
    task: int
    tag: str
    text: str
    annotations: list[tuple[Submission, Document]]  # those that count, oldest first
    not_chosen: Mapping[str, frozenset[str]] = {}  # by name, the kinds of choice that are unasked if it has none
    decisions: Decisions = Decisions()
    changes: Mapping[int, Mapping[tuple[int, int], float]] = {}  # by annotation, if there are decisions
    reading: Reading | None = None  # the review's, if there are several annotations

    @property
    def key(self) -> str:
        return f"{self.task}/{self.tag}"

    @property
    def typed(self) -> set[Typed]:
        return typed_on(document for _, document in self.annotations)

    def merged(self, evidence: Evidence) -> TrainingDocument:
        """The outcome of the vote and of the decisions. It has the weight of its weightiest annotation."""
        last = max(reversed(self._voting(evidence)), key=lambda vote: evidence.weigh(self.task, vote).weight)
        return TrainingDocument(
            **vars(self.decided(evidence).document),
            **evidence.weigh(self.task, last)._asdict(),
            key=self.key,
            annotator=last.annotator,
            ground_truth=last.ground_truth,
            annotated_at=self.annotations[-1][0].updated_at,
        )

    def decided(self, evidence: Evidence) -> Decided:
        """The model votes only on the annotations that it has read."""
        reading = self.reading
        is_read = reading and reading.fingerprint == fingerprint_of(self.text, (each for _, each in self._by_people))
        by_model = reading.log_odds if reading and is_read else {}
        return consensus(self._ballots(evidence), evidence.rates, self.decisions, by_model)

    def concept_decided_by(self, evidence: Evidence, start: int, end: int) -> str | None:
        """The id of the decision that holds for the concept of a span with this range."""
        rulings = concept_rulings(self._ballots(evidence), self.decisions).values()
        return next((each.id for each in rulings if (each.span.start, each.span.end) == (start, end)), None)

    def with_unasked(self, by_offer: Mapping[str | None, frozenset[str]]) -> "LabelledText":
        def marked(document: Document, offer: str | None) -> Document:
            chosen = {each.name for each in document.choices}
            kinds = (own for name, own in self.not_chosen.items() if name not in chosen)
            return replace(document, unasked=by_offer.get(offer, document.unasked).union(*kinds))

        return self._replace(annotations=[(each, marked(own, each.offer_id)) for each, own in self.annotations])

    def with_ids(self, ids: Mapping[str, str]) -> "LabelledText":
        return self._replace(annotations=[(each, with_ids(own, ids)) for each, own in self.annotations])

    def for_review(self, evidence: Evidence, at_work: Container[Any]) -> AnnotatedText:
        """Without any import that a person's work has replaced. Imports by those `at_work` themselves are nobody's."""
        annotations = [
            Annotation(
                a.id,
                a.annotator if a.submitted or a.annotator not in at_work else None,
                text,
                a.ground_truth and a.submitted,
            )
            for a, text in self._by_people
        ]
        return AnnotatedText(self.task, self.merged(evidence), annotations, self._ballots(evidence), self.decisions)

    @property
    def _by_people(self) -> list[tuple[Submission, Document]]:
        return [pair for pair in self.annotations if pair[0].submitted] or self.annotations

    def _voting(self, evidence: Evidence) -> Sequence[Submission]:
        """Work of no weight decides only where there is no other."""
        everyone = [vote for vote, _ in self.annotations]
        return deciding([vote for vote in everyone if evidence.weigh(self.task, vote).weight] or everyone)

    def _ballots(self, evidence: Evidence) -> list[Ballot]:
        voting = {vote.id for vote in self._voting(evidence)}
        return [
            Ballot(vote.voter, document, vote.annotator, vote.id, vote.made_at, self.changes.get(vote.id, {}))
            for vote, document in self.annotations
            if vote.id in voting
        ]
