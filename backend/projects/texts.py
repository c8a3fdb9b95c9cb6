"""From Label Studio's tasks to its predictions, for the web process and the workers alike."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ...model.cache import Cache
from ...model.errors import PyramidError
from ...model.text.spans import Span
from ..labelstudio.client import LabelStudio
from ..labelstudio.config import Config, TextTag
from ..labelstudio.files import fetch_text
from ..labelstudio.messages import project_id
from ..labelstudio.results import to_results
from ..limits import TEXT_CHARACTERS
from ..settings import Settings

NO_TASK = 0
"""The owner, in the cache, of a text that came with no task id."""

_CHARACTERS_KEPT = 5_000_000


class TaskTexts(NamedTuple):
    texts: list[tuple[TextTag, str]]
    warning: str | None  # why a text is missing


class Texts:
    """Reads tasks' texts. Fetched files are kept for a while, as the memory wants them when they come back labelled."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._files: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()

    def fetched(self, url: str) -> str | None:
        return self._files.get(url)

    def read(self, project: str, config: Config, task: int, data: Any) -> TaskTexts:
        texts, warning = [], None
        for tag in config:
            try:
                text = tag.read(data)
                if text is None:
                    raise PyramidError(f"the task has no text in its data field {tag.field!r}")
                text = self._fetch(project_id(project), text) if tag.is_url else text
                if len(text) > TEXT_CHARACTERS:
                    raise PyramidError(f"the text has more than {TEXT_CHARACTERS:,} characters: split the task")
                Cache(self._settings.cache_dir).claim(project, task, text)
                texts.append((tag, text))
            except PyramidError as error:
                warning = str(error)
        return TaskTexts(texts, warning)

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


def to_prediction(task: TaskTexts, found: Iterable[Sequence[Span]], model_version: str) -> dict[str, Any]:
    """Takes as many lists from `found` as the task has texts."""
    pairs = zip(task.texts, found, strict=False)
    result = [region for (tag, text), spans in pairs for region in to_results(tag, text, spans)]
    score = round(fmean([region["score"] for region in result] or [0]), 4)
    warning = {"warning": task.warning} if task.warning else {}
    return {"result": result, "score": score, "model_version": model_version, **warning}
