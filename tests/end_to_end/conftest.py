import os

import pytest
from playwright.sync_api import sync_playwright

from demo import servers
from pyramid_ner.backend.labelstudio.client import LabelStudio
from tests.browser import open_page, photograph
from tests.needs import program


@pytest.fixture(scope="session")
def login():
    return servers.Login("test@example.com", "test-password", "0" * 40)


@pytest.fixture(scope="session")
def site_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site") / "label-studio"


@pytest.fixture(scope="session")
def site(site_folder, login):
    """A real Label Studio."""
    program(str(servers.LABEL_STUDIO_BIN / "label-studio"))
    with servers.label_studio(site_folder, servers.free_port(), login) as server:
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
    path = program(os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(chromium, site, login):
    """Logged in to Label Studio."""
    page = open_page(chromium, site.url)
    page.goto(f"{site.url}/user/login/")
    page.fill("#email", login.email)
    page.fill("#password", login.password)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    yield page
    photograph(page, "last")
