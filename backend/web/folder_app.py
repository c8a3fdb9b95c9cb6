"""The routes of `serve --model`: one model folder, with no database, Redis or worker.

It writes no file. If an error leaves the GPU unusable, the process has to be restarted.
"""

from pathlib import Path

from flask import Flask, Response

from ...model.runtime.tagger import Tagger
from ..labelstudio.messages import MessageError
from ..settings import Settings
from .app import bare_app
from .guards import guard
from .refusals import refuse
from .tagging import Find, add_tagging


def create_folder_app(settings: Settings, folder: Path) -> Flask:
    """The model is loaded now, so that a folder that cannot be used stops the start."""
    tagger = Tagger.load(folder, settings.device)

    def finder(project: str | None) -> Find:
        if project is not None:
            raise MessageError('this backend serves one model folder, and has no projects: leave out "project"')
        return lambda texts, progress: tagger.annotate(texts, progress=progress)

    app = bare_app()
    guard(app, settings)
    add_tagging(app, finder)

    @app.errorhandler(404)
    def no_such_route(_: Exception) -> Response:
        return refuse(
            404, "this backend serves one model folder, at POST /api/tag: Label Studio needs it without --model"
        )

    return app
