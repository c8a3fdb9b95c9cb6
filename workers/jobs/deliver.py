"""Making the downloads that a lead has ordered, with the functions that the commands call."""

import json
import logging
import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from ...backend.delivery.model_folder import write_version
from ...backend.delivery.report import Disclosure, counted, make_report
from ...backend.delivery.report_page import as_html
from ...backend.labelstudio.messages import project_id
from ...backend.projects import downloads
from ...backend.projects.downloads import Order
from ...backend.projects.jobs import LeaseLostError
from ...backend.projects.proposing import proposals
from ...backend.settings import version_name
from ...backend.store import DownloadRow
from ...formats.writers import project
from ...formats.writers.output import Output, Written
from ...formats.writers.registry import WRITERS
from ...formats.writers.splits import Shares
from ...model.errors import PyramidError, first_line
from ...model.text import well_formed
from ..context import JobContext, UnfinishedError

log = logging.getLogger(__name__)


def run(job: JobContext) -> None:
    while True:
        with job.write() as (session, locked):
            if not (row := next(iter(downloads.waiting(session, locked.key)), None)):
                return
        workshop = downloads.folder_of(job.settings, row.project, job.lease.token)
        try:
            _deliver(job, row, workshop)
        finally:
            shutil.rmtree(workshop, ignore_errors=True)
        downloads.clear(job.settings, job.database, row.project)


def _deliver(job: JobContext, row: DownloadRow, workshop: Path) -> None:
    """One that fails is not tried again. The lead is shown why, and can order it anew."""
    order = Order(**row.wanted)
    folder = workshop / f"project-{project_id(row.project)}-{order.kind}"
    try:
        job.report("starting", 0, 0)
        folder.mkdir(parents=True)
        notes = _MAKERS[order.kind](job, order, folder / folder.name)
        job.report("packing", 0, 0)
        file: Path | None = _as_one_file(folder, compress=order.kind != "model")
    except (LeaseLostError, UnfinishedError):
        raise
    except Exception as error:
        job.check()  # which raises if an erasure took the folder away
        if not isinstance(error, PyramidError):
            log.exception("Project %s: a download has failed", row.project)
        notes, file = [str(error) if isinstance(error, PyramidError) else first_line(error)], None
    with job.write() as (session, _):
        notes = [well_formed(each).replace(f"{folder}/", "") for each in notes]
        downloads.finish(session, job.settings, row, file, notes)


def _data(job: JobContext, order: Order, path: Path) -> list[str]:
    shares = Shares.parse(order.split) if order.split else None
    path = path if shares else path.with_suffix(WRITERS[order.format].suffix)
    output = Output(order.format, path, order.flat, shares, order.group_by)
    key = job.lease.project
    done = project.export(job.settings, job.database, key, output, everything=order.everything, progress=job.report)
    parts = [f"{each.path.name}: {_counted(each)}" for each in done.written if each.path]
    return [*parts, *done.omissions.warnings, *done.report.advice, *done.report.warnings]


def _counted(part: Written) -> str:
    whose = f", of which the model labelled {part.by_model:,}" if part.by_model else ""
    return counted(part.texts, "text") + whose


def _model(job: JobContext, order: Order, path: Path) -> list[str]:
    job.report("copying the model", 0, 0)
    number = write_version(job.settings, job.database, job.lease.project, None, path)
    return [f"Version {version_name(number)}. Its README.md says how to load it"]


def _report(job: JobContext, order: Order, path: Path) -> list[str]:
    disclosure = Disclosure(order.names, order.quotes)
    made, warnings = make_report(job.settings, job.database, job.lease.project, disclosure, job.report)
    path.with_suffix(".html").write_bytes(as_html(made))
    return warnings


def _phrases(job: JobContext, order: Order, path: Path) -> list[str]:
    path.with_suffix(".json").write_text(
        json.dumps(proposals(job.settings, job.database, job.lease.project, job.report))
    )
    return []


_MAKERS = {"dataset": _data, "model": _model, "report": _report, "phrases": _phrases}


def _as_one_file(folder: Path, compress: bool) -> Path:
    """The folder's only file, or else a ZIP of all that it holds."""
    first, *others = folder.iterdir()
    if first.is_file() and not others:
        return first
    with ZipFile(
        archive := folder.with_suffix(".zip"), "w", ZIP_DEFLATED if compress else ZIP_STORED, strict_timestamps=False
    ) as packed:
        for path in sorted(folder.rglob("*")):
            packed.write(path, path.relative_to(folder))
    return archive
