"""Finding the phrases of a project's open tasks that are most worth deciding."""

from typing import Any

from ...model import constants
from ...model.batches import batches
from ...model.errors import PyramidError
from ...model.progress import Progress, silent
from ...model.review.proposals import propose
from ...model.suggest.recommender import Suggested
from ..labelstudio.client import LabelStudio
from ..settings import Settings
from ..store import Database, ProjectRow
from .borrowing import documents_of
from .recommenders import Recommenders
from .sampling import sample
from .schema import LabelSchema
from .tasks import TaskReader, annotate

_CHARACTERS_IN_A_BATCH = 20_000


def proposals(settings: Settings, database: Database, key: str, progress: Progress = silent) -> list[dict[str, Any]]:
    """From a sample of the open tasks. No slow source is asked."""
    if not settings.label_studio:
        raise PyramidError("the phrases come from the open tasks: set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY")
    with database.read() as session:
        annotated = documents_of(session, project := session.get_one(ProjectRow, key))
    schema, reader = LabelSchema.of(project), TaskReader(settings, database)
    with LabelStudio(*settings.label_studio) as studio:
        tasks = sample(studio, reader, studio.same_project(key).key, schema, constants.PROPOSAL_WORDS)
    ready, found = Recommenders(settings, database).get(project, schema), list[Suggested]()
    for part in batches(tasks, lambda task: task.size, _CHARACTERS_IN_A_BATCH):
        progress("reading open tasks", len(found), sum(len(task.objects) for task in tasks))
        found += annotate(ready, schema, part)
    progress("reading open tasks", len(found), len(found))
    return propose(found, annotated, ready.recommender.decided)
