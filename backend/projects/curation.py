"""A project's test set and its annotators' weights: what is set aside, and what counts for less."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel
from sqlalchemy.orm import Session

from ...model import constants
from ...model.cache import NO_TASK
from ...model.errors import PyramidError
from ...model.learning.documents import TrainingDocument, count_words, text_id
from ...model.learning.teaching import to_rows
from ...model.learning.vote import Rates
from ...model.learning.weights import Evidence
from ...model.text import Document, Span
from ..labelstudio.options import parse_options
from ..store import ProjectRow, labelled_tasks
from .schema import LabelSchema


class Curation(BaseModel, frozen=True):
    weights: dict[int, float] = {}  # of the annotators whom the review doubts
    rates: Rates = Rates()  # the review's, for the vote
    test_texts: frozenset[str] = frozenset()  # each one's `text_id`

    def is_test(self, text: str) -> bool:
        return bool(self.test_texts) and text_id(text) in self.test_texts


def curation_of(project: ProjectRow) -> Curation:
    return Curation(**project.curation)


def evidence_of(project: ProjectRow) -> Evidence:
    """As far as the project's settings let it count."""
    options = parse_options(project.options)
    found = curation_of(project) if options.review_annotations and options.weigh_annotators else Curation()
    random = project.screening if options.leave_out_random else {}
    return Evidence(options.leave_out_annotators, found.weights, random, found.rates)


def change(project: ProjectRow, **fields: object) -> None:
    before = evidence_of(project), curation_of(project).test_texts
    project.curation = Curation(**project.curation | fields).model_dump(mode="json")
    if (evidence_of(project), curation_of(project).test_texts) != before:
        project.revision += 1


def fix_from_documents(project: ProjectRow, documents: Sequence[Document]) -> None:
    """Make these the test set. With none, the project has no test set."""
    schema = LabelSchema.of(project)
    for label in sorted({span.label for document in documents for span in document.spans}):
        if not schema.current_name(label):
            raise PyramidError(f"the project has no label {label!r}: use {', '.join(schema.labels)}")
    rows = to_rows(documents)
    _fix(project, {"documents": rows, "labels": list(schema.labels)} if rows else {}, documents)


def fix_from_ground_truth(session: Session, project: ProjectRow) -> int:
    """Make the tasks that a person has marked as ground truth so far the test set. Returns how many there are."""
    tasks = labelled_tasks(session, project.key)
    marked = [task for task in tasks if any(each.ground_truth and each.submitted for each in task.submissions)]
    if not marked:
        cure = "star an annotation in the editor, and if it was imported, press Update"
        raise PyramidError(f"nobody has marked an annotation of project {project.key} as ground truth: {cure}")
    evidence = evidence_of(project)
    documents = [text.merged(evidence) for text in LabelSchema.of(project).read(marked)]
    _fix(project, {"tasks": [task.id for task in marked]}, documents)
    return len(marked)


def _fix(project: ProjectRow, stored: dict[str, object], documents: Sequence[Document]) -> None:
    if (words := sum(count_words(each.text) for each in documents)) > constants.TEST_SET_WORDS:
        raise PyramidError(f"a test set may have {constants.TEST_SET_WORDS:,} words, and this one has {words:,}")
    project.test_set = stored
    change(project, test_texts={text_id(each.text) for each in documents})
    project.note("test set")


def fixed_test_set(
    session: Session, key: str, schema: LabelSchema, own: Sequence[TrainingDocument]
) -> list[TrainingDocument]:
    """Under today's labels. `own` are the project's documents, so that its tasks follow their corrections."""
    stored = session.get_one(ProjectRow, key).test_set
    tasks, rename = set(stored.get("tasks", ())), schema.current_name
    later = schema.labels.keys() - map(rename, stored.get("labels", ()))
    return [each for each in own if int(each.task) in tasks] + [
        TrainingDocument(
            text,
            tuple(replace(Span(*each), label=label) for each in spans if (label := rename(each[2]))),
            frozenset(later.union(filter(None, map(rename, unknown)))),
            key=f"{NO_TASK}/{number}",
        )
        for number, (text, spans, unknown) in enumerate(stored.get("documents", ()))
    ]
