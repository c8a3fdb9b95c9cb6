from types import SimpleNamespace

from pyramid_ner.backend.labelstudio.files import fetch_text


def test_presign_address_is_read_through_the_route_that_sends_the_file():
    studio = SimpleNamespace(route_of=str, download=lambda route, _: route.encode())
    assert fetch_text(studio, 3, "/tasks/7/presign/?fileuri=abc") == "/tasks/7/resolve/?fileuri=abc"
