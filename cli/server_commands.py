"""`serve` and `worker`: the long-running processes."""

import gc
import logging
import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from ..backend.projects.job_kinds import JobKind
from ..backend.settings import Settings, load_settings
from . import options, tether
from .console import start_logging

log = logging.getLogger(__name__)

_WORKER_NICENESS, _LOWEST_PRIORITY = 10, 19
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, collecting takes a third of the time of a large webhook


def serve(
    host: Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, Option(help="The port to listen on.", show_default="9090")] = None,
    data_dir: options.DataDir = None,
    preset: options.Preset = None,
    workers: Annotated[
        int | None,
        Option(help="How many workers train and rank. With 0, no worker of any kind starts.", show_default="1"),
    ] = None,
    device: options.Device = None,
    no_auth: Annotated[bool, Option("--no-auth", help="Let other machines in without a password.")] = False,
    model: Annotated[Path | None, Option(metavar="DIR", help="Serve only this model folder, at /api/tag.")] = None,
) -> None:
    """Run the backend and its workers, or serve one model folder."""
    from ..backend.projects.workers import announce
    from ..backend.queues import start_dispatcher
    from ..backend.store import open_database
    from ..backend.web import server
    from .children import start_redis, start_workers

    listening = {"host": host, "port": port, "no_auth": no_auth or None}
    settings = load_settings(data_dir=data_dir, preset=preset, workers=workers, device=device, **listening)
    start_logging("web")
    stopping = _stop_on_signals()
    if model:
        for flag, value in {"--data-dir": data_dir, "--preset": preset, "--workers": workers}.items():
            if value:
                log.warning("%s has no effect with --model", flag)
        _serve_folder(settings, model, stopping)
        return
    with ExitStack() as running:  # unwinds in the order in which things have to stop: web, workers, Redis
        listener = running.enter_context(server.bind(settings))
        _check(settings)
        database = open_database(settings)
        if settings.redis_url is None and settings.workers:
            settings.redis_url = start_redis(running)
        wake = start_dispatcher(settings, database, stopping)
        start_workers(running, settings)
        if settings.workers:
            announce(database, settings.jobs)
        # Imported before listening: loading torch later would hold the interpreter, and `/health`, for a while.
        from ..pages.app import create_app

        gc.freeze()  # or each full collection stops every thread, to go through all that torch has imported
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        server.run(create_app(settings, database, wake), listener, stopping)
        log.info("Stopping")


def _serve_folder(settings: Settings, folder: Path, stopping: threading.Event) -> None:
    from ..backend.web import server

    with server.bind(settings) as listener:
        from ..backend.web.folder_app import create_folder_app

        app = create_folder_app(settings, folder)
        gc.freeze()  # as in `serve`
        server.run(app, listener, stopping)
        log.info("Stopping")


def worker(
    data_dir: options.DataDir = None,
    preset: options.Preset = None,
    device: options.Device = None,
    jobs: Annotated[
        str | None, Option(help="The kinds of job to take, joined by commas.", show_default=",".join(JobKind))
    ] = None,
    tethered: Annotated[bool, Option(hidden=True)] = False,
) -> None:
    """Run one more worker, on any machine that shares the database, Redis and the data folder."""
    settings = load_settings(data_dir=data_dir, preset=preset, device=device, jobs=jobs)
    start_logging("worker")
    stopping = _stop_on_signals()
    if hasattr(os, "nice"):  # before torch starts its threads, which inherit it
        os.nice(_LOWEST_PRIORITY if all(kind.is_long for kind in settings.job_kinds) else _WORKER_NICENESS)

    import torch

    from ..backend.store import open_database
    from ..workers.loop import work

    gc.freeze()  # as in `serve`
    if tethered:
        tether.stop_with_parent(stopping)
        # One core is left to the web process, and the rest shared out.
        torch.set_num_threads(max(1, (torch.get_num_threads() - 1) // settings.workers))
    _check(settings)
    database = open_database(settings)
    log.info("Ready for jobs")
    work(settings, database, stopping)


def _check(settings: Settings) -> None:
    """Refuse at the start what would otherwise fail in the first job."""
    from ..backend.labelstudio.client import check_address
    from ..model.devices import choose_device

    settings.project_preset(None)
    choose_device(settings.device)
    if settings.label_studio_url:
        check_address(settings.label_studio_url, "LABEL_STUDIO_URL")


def _stop_on_signals() -> threading.Event:
    """An event that the first Ctrl-C or SIGTERM sets. A second one ends the process at once."""
    stopping = threading.Event()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # From a thread, as a handler can interrupt this very thread while it holds the event's lock.
        threading.Thread(target=stopping.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    return stopping
