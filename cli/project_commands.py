"""`connect` and `status`: running Label Studio projects."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from ..backend.settings import load_settings
from ..model.errors import PyramidError
from . import options
from .console import print_table, tell


def connect(
    project: Annotated[int, Option(min=1, help="The project's number, as in /projects/3 in its address.")],
    url: Annotated[str, Option(envvar="LABEL_STUDIO_URL", help="Label Studio's address.")],
    token: Annotated[str, Option(envvar="LABEL_STUDIO_API_KEY", help="A personal access token or a legacy token.")],
    backend_url: Annotated[
        str | None, Option(help="Where Label Studio reaches `serve`.", show_default="http://127.0.0.1:9090")
    ] = None,
) -> None:
    """Set up a Label Studio project to use a running backend: model, webhook and live suggestions."""
    from ..backend.labelstudio import connect as connecting
    from ..backend.labelstudio.client import LabelStudio
    from ..backend.labelstudio.config import ConfigError

    settings = load_settings()
    changed = False
    with LabelStudio(url, token) as studio:
        try:
            for change in connecting.connect(
                studio, project, backend_url or f"http://127.0.0.1:{settings.port}", settings.credentials
            ):
                print(f"{change.done}.\n  To undo: {change.undo}", flush=True)
                changed = True
        except ConfigError as error:
            raise PyramidError(f"project {project} cannot be served: {error}") from None
    print(
        f"Project {project} is connected." if changed else f"Project {project} is already connected: nothing changed."
    )
    if settings.label_studio is None:
        tell("To learn from earlier annotations too, `serve` needs LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.")


def status(data_dir: options.DataDir = None, as_json: options.Json = False) -> None:
    """Show each project's annotations, model version and state."""
    from ..backend.store.database import open_database
    from ..backend.store.status import project_statuses

    with open_database(load_settings(data_dir=data_dir), create=False).read() as session:
        statuses = project_statuses(session)
    if as_json:
        print(json.dumps([asdict(status) for status in statuses]))
    elif not statuses:
        print("No project is connected yet: run `pyramid-ner connect`.")
    else:
        print_table(
            ["Project", "Title", "Annotations", "Version", "State"],
            ([each.project, each.title, each.annotations, each.model_version, each.state] for each in statuses),
        )
        for each in statuses:
            for message in each.messages:
                print(f"{each.project}: {message}")
