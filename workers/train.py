"""Training a project's next version, and putting it in service."""

import logging
import shutil
import time
from collections import Counter

from sqlalchemy import func, select

from ..backend.labelstudio.config import Config, parse_config
from ..backend.labelstudio.results import count_strays, to_spans
from ..backend.settings import version_name
from ..backend.store import annotations, jobs
from ..backend.store.annotations import LabelledTask
from ..backend.store.tables import ProjectRow, VersionRow
from ..model import training
from ..model.cache import Cache
from ..model.presets import load_preset
from ..model.spans import Document
from ..model.tagger import Tagger
from .job import Job
from .sync import sync

log = logging.getLogger(__name__)

_FOLDERS_KEPT = 5


def train(job: Job) -> str | None:
    """Train on all that is stored after a sync. Returns why there is no new version, if there is none."""
    key, settings = job.lease.project, job.settings
    sync(job)
    with job.database.write() as session:
        jobs.unschedule(session, job.lease)
    began = time.monotonic()
    with job.database.read() as session:
        config = parse_config(session.get_one(ProjectRow, key).label_config)
        tasks = annotations.labelled_tasks(session, key)
    documents, left_out = to_documents(config, tasks)
    cache = Cache(settings.cache_dir)
    try:
        trained = training.train(
            documents, load_preset(settings.preset), device=settings.device, cache=cache, progress=job.check
        )
    except training.NothingToLearnError as error:
        message = "; ".join([f"Not trained: {error}", *training.describe_left_out(left_out)])
        log.info("Project %s: %s", key, message)
        return message
    version = VersionRow(
        project=key,
        created_at=time.time(),
        documents=len(documents),
        spans=trained.spans,
        seconds=time.monotonic() - began,
        warnings=training.describe_left_out(left_out + trained.left_out),
    )
    _publish(job, trained.tagger, version)
    summary = f"{version_name(version.number)} from {version.documents} texts in {version.seconds:.0f} s"
    log.info("Project %s: trained %s", key, "; ".join([summary, *version.warnings]))
    cache.shrink(int(settings.cache_gb * 1e9))
    return None


def to_documents(config: Config, tasks: list[LabelledTask]) -> tuple[list[Document], Counter[str]]:
    """A document for each labelled text of each task, and the spans that could not be read, by reason."""
    documents = []
    left_out: Counter[str] = Counter()
    for task in tasks:
        if strays := count_strays(config, task.result):
            left_out["on a Text tag that the labeling config lacks"] += strays
        for tag in config:
            spans, unread = to_spans(tag, task.result)
            left_out += unread
            if (text := tag.read(task.data)) is not None:
                documents.append(Document(text, tuple(spans)))
            elif spans:
                left_out[f"no text in the task's data field {tag.field!r}"] += len(spans)
    return documents, left_out


def _publish(job: Job, tagger: Tagger, version: VersionRow) -> None:
    """Save aside; then name the folder and promote it in one transaction, which needs the lease."""
    key, settings = job.lease.project, job.settings
    aside = settings.version_dir(key, 0).with_name(f"unpublished-{job.lease.token}")
    tagger.save(aside)
    with job.write() as (session, project):
        version.number = 1 + (session.scalar(select(func.max(VersionRow.number)).where(VersionRow.project == key)) or 0)
        folder = settings.version_dir(key, version.number)
        shutil.rmtree(folder, ignore_errors=True)  # left by a worker that died before its commit
        aside.rename(folder)
        session.add(version)
        project.version = version.number
    leftovers = [*folder.parent.glob("*unpublished-*"), settings.version_dir(key, version.number - _FOLDERS_KEPT)]
    for leftover in leftovers:
        shutil.rmtree(leftover, ignore_errors=True)
