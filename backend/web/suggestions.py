"""Suggestions for tasks, from each project's current version."""

import logging
import threading
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ...model.batches import batches
from ...model.cache import Cache
from ...model.errors import PyramidError
from ...model.tagger import Tagger
from ..labelstudio.config import Config, TextTag
from ..labelstudio.results import to_results
from ..settings import Settings, version_name

log = logging.getLogger(__name__)

ANSWER_WITHIN_SECONDS = 80  # Label Studio drops the whole answer after 100
_CHARACTERS_BETWEEN_CLOCK_CHECKS = 20_000


class Suggester:
    """Holds one model for each project. All of them share one encoder."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._taggers: dict[str, tuple[int, Tagger]] = {}
        self._preloaded: dict[str, int] = {}
        self._loading = threading.Lock()

    def preload(self, project: str, version: int) -> None:
        """Start loading a version in the background, so that the next task need not wait for it."""

        def load() -> None:
            try:
                self._tagger(project, version)
            except PyramidError as error:
                log.error("Project %s: %s", project, error)

        if version and self._preloaded.get(project) != version:
            self._preloaded[project] = version
            threading.Thread(target=load, name="preload", daemon=True).start()

    def predict(self, project: str, version: int, config: Config, tasks: Sequence[Any]) -> list[dict[str, Any]]:
        """One prediction for each task, in order, whatever the tasks hold and however many there are."""
        deadline = time.monotonic() + ANSWER_WITHIN_SECONDS
        predictions: list[dict[str, Any]] = [
            {"result": [], "score": 0.0, "model_version": version_name(version)} for _ in tasks
        ]
        texts: list[tuple[dict[str, Any], TextTag, str]] = []
        for task, prediction in zip(tasks, predictions, strict=True):
            for tag in config:
                text = tag.read(task.get("data") if isinstance(task, dict) else None)
                if text is None:
                    prediction["warning"] = f"the task has no text in its data field {tag.field!r}"
                else:
                    texts.append((prediction, tag, text))
        if not version:
            return predictions

        tagger = self._tagger(project, version)
        for batch in batches(texts, lambda item: len(item[2]), _CHARACTERS_BETWEEN_CLOCK_CHECKS):
            if time.monotonic() > deadline:
                for prediction, _, _ in batch:
                    # Under another version's name, so that Label Studio asks again when it serves the task.
                    prediction["model_version"] = f"{version_name(version)}-unread"
                    prediction["warning"] = "the request was too large to reach this task in time"
                continue
            found = tagger.predict([text for _, _, text in batch])
            for (prediction, tag, text), spans in zip(batch, found, strict=True):
                prediction["result"] += to_results(tag, text, spans)
        for prediction in predictions:
            prediction["score"] = round(fmean([region["score"] for region in prediction["result"]] or [0]), 4)
        return predictions

    def _tagger(self, project: str, version: int) -> Tagger:
        if (loaded := self._taggers.get(project)) and loaded[0] == version:
            return loaded[1]
        with self._loading:
            if not (loaded := self._taggers.get(project)) or loaded[0] != version:
                tagger = Tagger.load(self._settings.version_dir(project, version), self._settings.device)
                tagger.cache = Cache(self._settings.cache_dir)
                loaded = self._taggers[project] = version, tagger
            return loaded[1]
