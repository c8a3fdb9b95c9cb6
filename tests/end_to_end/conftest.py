import pytest

from demo import servers
from pyramid_ner.backend.labelstudio.client import LabelStudio
from tests.needs import program


@pytest.fixture(scope="session")
def login():
    return servers.Login("test@example.com", "test-password", "0" * 40)


@pytest.fixture(scope="session")
def site(tmp_path_factory, login):
    """A real Label Studio."""
    program(str(servers.LABEL_STUDIO_BIN / "label-studio"))
    with servers.label_studio(tmp_path_factory.mktemp("site") / "label-studio", servers.free_port(), login) as server:
        yield server.wait_until_up()


@pytest.fixture(scope="session")
def studio(site, login):
    with LabelStudio(site.url, login.token) as client:
        yield client


@pytest.fixture(scope="session")
def personal_token(studio):
    return studio.request("POST", "/api/token/")["token"]
