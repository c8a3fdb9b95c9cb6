"""The folder in which the refine job leaves its model for the next training."""

import logging
import shutil
from pathlib import Path

from pydantic import ValidationError

from ..backend.projects import jobs
from ..backend.projects.job_kinds import JobKind
from ..backend.projects.schema import LabelSchema
from ..model.errors import PyramidError
from ..model.learning.version import Lineage, Version
from ..model.runtime.tagger import Tagger
from ..model.suggest.tuning import untuned
from .context import JobContext
from .training_data import relabelled

log = logging.getLogger(__name__)

_LINEAGE = "lineage.json"


def hand_over(job: JobContext, version: Version) -> None:
    """Write aside; then rename, and make a training due, in one transaction."""
    ready = _ready(job)
    aside = ready.with_name(job.lease.token)
    try:
        version.tagger.save(aside)
        (aside / _LINEAGE).write_text(version.lineage.model_dump_json())
        with job.write() as (session, project):
            for older in set(ready.parent.iterdir()) - {aside}:
                shutil.rmtree(older, ignore_errors=True)
            aside.rename(ready)
            jobs.make_due(session, project.key, JobKind.TRAIN)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def load(job: JobContext, schema: LabelSchema) -> Version | None:
    """Under today's labels. One that does not load is dropped, as the current version can be continued instead."""
    if not (ready := _ready(job)).exists():
        return None
    try:
        lineage = Lineage.model_validate_json((ready / _LINEAGE).read_bytes())
        tagger = Tagger.load_moved(ready, job.settings.device, job.settings.locate)
    except (PyramidError, OSError, ValidationError) as error:
        log.warning("Project %s: the refined model is dropped: %s", job.lease.project, error)
        discard(job)
        return None
    return relabelled(Version(tagger, untuned(tagger), lineage), schema)


def discard(job: JobContext) -> None:
    shutil.rmtree(_ready(job), ignore_errors=True)


def _ready(job: JobContext) -> Path:
    return job.settings.refined_dir(job.lease.project) / "ready"
