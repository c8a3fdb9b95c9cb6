"""A real Label Studio, and real backends that are connected to it."""

import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from demo import servers
from pyramid_ner.backend.labelstudio.client import LabelStudio
from pyramid_ner.backend.labelstudio.connect import connect
from pyramid_ner.formats.entries import Entry, Place
from pyramid_ner.formats.labelstudio.write_tasks import config_of, to_tasks
from pyramid_ner.model.batches import batches
from pyramid_ner.model.text.spans import Document

from .studio import Studio


@dataclass(frozen=True)
class Site:
    labels: list[str]
    device: str
    api: LabelStudio
    variables: dict[str, str]
    folder: Path

    def create(self, annotated: Sequence[Document], open_: Sequence[Document]) -> int:
        fields = {"title": "Benchmark", "label_config": config_of(self.labels)}
        project: int = self.api.request("POST", "/api/projects/", json=fields)["id"]
        entries = [Entry.labelled(Place(self.folder), each.text, each.spans, {}) for each in annotated]
        for tasks in batches(
            [*to_tasks(entries), *({"text": each.text} for each in open_)], lambda task: len(str(task)), 1_000_000
        ):
            self.api.request("POST", f"/api/projects/{project}/import", json=tasks)
        return project

    @contextmanager
    def backend(self, ranked: bool = True, **settings: float | str) -> Iterator[tuple[Callable[[int], Studio], Path]]:
        """A function that connects a project to a new backend, and that one's data folder."""
        folder = self.folder / secrets.token_hex(4)
        variables = self.variables | {f"PYRAMID_{name.upper()}": str(value) for name, value in settings.items()}
        with servers.backend(folder, servers.free_port(), ["--device", self.device], variables) as server:
            server.wait_until_up()

            def connected(project: int) -> Studio:
                list(connect(self.api, project, server.url, None, ranked))
                return Studio(server.url, self.api.project(project).key, self.labels)

            yield connected, folder


@contextmanager
def running_site(labels: list[str], device: str) -> Iterator[Site]:
    login = servers.Login("bench@example.com", secrets.token_hex(8), secrets.token_hex(20))
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.label_studio(Path(folder, "studio"), servers.free_port(), login) as server,
        LabelStudio(server.wait_until_up().url, login.token) as api,
    ):
        yield Site(
            labels, device, api, {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": login.token}, Path(folder)
        )
