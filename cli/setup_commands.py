"""`connect`, `disconnect` and `doctor`: setting up a Label Studio project."""

from typing import Annotated

from typer import Exit, Option

from ..backend.settings import Settings, load_settings
from ..model.errors import PyramidError
from .console import say, tell

Number = Option(min=1, help="The project's number, as in /projects/3 in its address.")
Url = Annotated[str, Option(envvar="LABEL_STUDIO_URL", help="Label Studio's address, with any sub-path.")]
Token = Annotated[str, Option(envvar="LABEL_STUDIO_API_KEY", help="Your personal or legacy token for Label Studio.")]
BackendUrl = Annotated[
    str | None,
    Option(help="The address at which Label Studio reaches the backend.", show_default="http://127.0.0.1:9090"),
]


def connect(
    project: Annotated[int, Number],
    url: Url,
    token: Token,
    backend_url: BackendUrl = None,
    keep_order: Annotated[bool, Option("--keep-order", help="Leave the project's order of tasks as it is.")] = False,
) -> None:
    """Set up a Label Studio project to get its suggestions from a running backend.

    It prints each change, and stops if the project has another model. The token
    is neither stored nor passed on to the backend.
    """
    from ..backend.doctor.calls import allow_erased, lacks_token
    from ..backend.labelstudio import connect as connecting
    from ..backend.labelstudio.client import LabelStudio, LabelStudioError
    from ..backend.labelstudio.config import ConfigError, not_served
    from ..backend.labelstudio.messages import ERASED

    settings = load_settings()
    address = backend_url or _local(settings)

    def make_changes() -> bool:
        changed = False
        for change in connecting.connect(studio, project, address, settings.credentials, not keep_order):
            say(f"{change.done}.")
            say(f"  To undo: {change.undo}")
            changed = True
        return changed

    with LabelStudio(url, token) as studio:
        try:
            changed = make_changes()
        except ConfigError as error:
            raise PyramidError(f"project {project} cannot be served: {error}") from None
        except LabelStudioError as error:
            if ERASED not in str(error):
                raise
            allow_erased(settings, address, studio.project(project).key)
            say("The project had been erased from the backend, which will now fetch it again.")
            changed = make_changes() or True
        for notice in not_served(studio.project(project).label_config or ""):
            tell(f"warning: {notice}")
    say(f"Project {project} is {'connected' if changed else 'already connected: nothing changed'}.")
    if lacks_token(settings, address):
        tell("To read earlier annotations and order tasks, `serve` needs LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.")


def disconnect(project: Annotated[int, Number], url: Url, token: Token, backend_url: BackendUrl = None) -> None:
    """Undo what `connect` changed in a Label Studio project. The backend keeps what it has learned."""
    from ..backend.labelstudio import disconnect as disconnecting
    from ..backend.labelstudio.checks import Notice
    from ..backend.labelstudio.client import LabelStudio

    settings, said = load_settings(), []
    with LabelStudio(url, token) as studio:
        for change in disconnecting.disconnect(studio, project, backend_url or _local(settings), settings.credentials):
            say(f"{change}.")
            said.append(change)
    if not any(isinstance(each, Notice) for each in said):  # which says that the model is kept
        say(f"Project {project} is {'disconnected' if said else 'not connected: nothing changed'}.")


def doctor(
    project: Annotated[int | None, Number] = None,
    url: Annotated[str | None, Option(envvar="LABEL_STUDIO_URL", help="Label Studio's address.")] = None,
    token: Annotated[str | None, Option(envvar="LABEL_STUDIO_API_KEY", help="Your token for Label Studio.")] = None,
    backend_url: BackendUrl = None,
) -> None:
    """Say why suggestions do not come, with the cure for each cause.

    Without --project, it checks every project that has a model. It changes
    nothing, but it makes one call to each LLM that is a source.
    """
    from ..backend.doctor.examination import examine
    from ..backend.labelstudio.checks import Notice

    settings = load_settings()
    findings = 0
    for finding in examine(settings, backend_url or _local(settings), url, token, project):
        say(f"{finding[0].upper()}{finding[1:]}.")
        findings += not isinstance(finding, Notice)
    if findings:
        raise Exit(1)
    say("Found nothing wrong.")


def _local(settings: Settings) -> str:
    return f"http://127.0.0.1:{settings.port}"
