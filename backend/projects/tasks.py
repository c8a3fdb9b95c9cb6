"""From open tasks to their suggestions, for the web process and the workers alike."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...model.cache import NO_TASK
from ...model.errors import PyramidError
from ...model.learning.documents import is_blind
from ...model.progress import Progress, silent
from ...model.suggest.recommender import Recommender
from ...model.text import Span
from ..labelstudio.client import LabelStudio
from ..labelstudio.config import Config
from ..labelstudio.files import fetch_text
from ..labelstudio.messages import project_id
from ..labelstudio.results import Suggestion
from ..labelstudio.text_object import TextObject
from ..limits import TEXT_CHARACTERS
from ..settings import Settings

_CHARACTERS_KEPT = 5_000_000


class TaskTexts(NamedTuple):
    objects: list[TextObject]
    warning: str | None  # why a text is missing

    @property
    def size(self) -> int:
        return sum(len(each.text) for each in self.objects)

    def suggestion(self, found: Iterable[Sequence[Span]], blind_share: float = 0) -> Suggestion:
        """Takes one list of spans from `found` for each of the task's texts."""
        pairs = zip(self.objects, found, strict=False)
        regions = [region for each, spans in pairs for region in each.to_results(spans)]
        return Suggestion(regions, self.warning, any(is_blind(each.text, blind_share) for each in self.objects[:1]))


class TaskReader:
    """Reads tasks' texts. Fetched files are kept for a while, as the memory wants them when they come back labelled."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._files: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()

    def fetched(self, url: str) -> str | None:
        return self._files.get(url)

    def read(self, project: str, config: Config, task: int | None, data: Any) -> TaskTexts:
        objects, warning = [], None
        for tag in config:
            try:
                content = tag.read(data)
                if content is None:
                    raise PyramidError(f"the task has no text in its data field {tag.field!r}")
                shown = tag.open(self._fetch(project_id(project), content) if tag.is_url else content)
                if len(shown.text) > TEXT_CHARACTERS:
                    raise PyramidError(f"the text has more than {TEXT_CHARACTERS:,} characters: split the task")
                self._settings.cache.claim(project, task or NO_TASK, shown.text)
                objects.append(shown)
            except PyramidError as error:
                warning = str(error)
        return TaskTexts(objects, warning)

    def _fetch(self, project_id: int, url: str) -> str:
        if self._settings.label_studio is None:
            raise PyramidError("to read a task's file, the backend needs LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY")
        with LabelStudio(*self._settings.label_studio) as studio:
            text = fetch_text(studio, project_id, url)
        with self._lock:
            self._files[url] = text
            while sum(map(len, self._files.values())) > _CHARACTERS_KEPT:
                self._files.popitem(last=False)
        return text


def suggest(
    recommender: Recommender,
    tasks: Sequence[TaskTexts],
    blind_share: float,
    model_spans: Sequence[list[Span]] = (),
    progress: Progress = silent,
) -> list[Suggestion]:
    found = iter(recommender.suggest([each.text for task in tasks for each in task.objects], model_spans, progress))
    return [task.suggestion(found, blind_share) for task in tasks]
