import shutil

import pytest
from filelock import FileLock

from demo import servers
from pyramid_ner.backend.labelstudio.client import LabelStudio
from tests.browser import launched, logged_in, photograph
from tests.needs import program


@pytest.fixture(scope="session")
def login():
    return servers.Login("test@example.com", "test-password", "0" * 40)


@pytest.fixture(scope="session")
def site_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site") / "label-studio"


@pytest.fixture(scope="session")
def unused_site(tmp_path_factory, worker_id, login):
    """The folder of a Label Studio that has been started once. All test processes copy it, as migrations are slow."""
    program(str(servers.LABEL_STUDIO_BIN / "label-studio"))
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "unused-site"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with servers.label_studio(own / "first-site", servers.free_port(), login) as server:
                server.wait_until_up()
            (own / "first-site").rename(folder)
    return folder


@pytest.fixture(scope="session")
def site(unused_site, site_folder, login):
    """A real Label Studio."""
    with servers.label_studio(shutil.copytree(unused_site, site_folder), servers.free_port(), login) as server:
        yield server.wait_until_up()


@pytest.fixture(scope="session")
def studio(site, login):
    with LabelStudio(site.url, login.token) as client:
        yield client


@pytest.fixture(scope="session")
def personal_token(studio):
    return studio.request("POST", "/api/token/")["token"]


@pytest.fixture
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def page(chromium, site, login):
    """Logged in to Label Studio."""
    page = logged_in(chromium, site.url, login)
    yield page
    photograph(page, "last")
