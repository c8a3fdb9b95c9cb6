"""More users of a real Label Studio."""

import re
import uuid

import httpx


def sign_up(site):
    """A client that is logged in as a new user."""
    client = httpx.Client(base_url=site.url, timeout=60)
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', client.get("/user/signup/").text)[1]
    account = {"email": f"{uuid.uuid4().hex}@example.com", "password": "test-password", "csrfmiddlewaretoken": token}
    assert client.post("/user/signup/", data=account | {"how_find_us": "Other"}).status_code == 302
    return client
