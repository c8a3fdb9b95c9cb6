import io

import pytest
from selectolax.lexbor import LexborHTMLParser
from werkzeug.datastructures import MultiDict

from tests import messages
from tests.backend.delivery.conftest import studio  # noqa: F401
from tests.conftest import ALL_JOBS


class Lead:
    """A browser without scripts, on the pages of project 1."""

    def __init__(self, backend):
        self.backend = backend

    def open(self, page="", **query):
        return self._show(self.backend.http.get("/", query_string={"project": messages.key(), "page": page} | query))

    def follow(self, words):
        return self._show(self.backend.http.get(self._find("main a", words).attributes["href"].removeprefix(".")))

    def press(self, words, upload=None, **typed):
        """Send the button's form. A field that is `typed` as None is not sent, as a box that is not ticked."""
        form = button = self._find("button", words)
        while form.tag != "form":
            form = form.parent
        fields = MultiDict([*_fields(form), *_named(button)])
        for name, value in typed.items():
            fields.setlist(name.rstrip("_"), value if isinstance(value, list) else [value] * (value is not None))
        if upload:
            fields["file"] = io.BytesIO(upload[1].encode() if isinstance(upload[1], str) else upload[1]), upload[0]
        if form.attributes.get("method") != "post":
            return self._show(self.backend.http.get("/", query_string=fields))
        address = form.attributes["action"].removeprefix(".")
        answer = self.backend.http.post(address, data=fields)
        return self._show(self.backend.http.get(answer.location.removeprefix(".")) if answer.location else answer)

    def texts(self, selector):
        return [" ".join(each.text().split()) for each in self.page.css(selector)]

    @property
    def text(self):
        return self.texts("main")[0]

    @property
    def refusal(self):
        return self.texts(".note.bad:not([hidden])")[0]

    def _find(self, tag, words):
        named = ((each, each.attributes.get("aria-label") or each.text()) for each in self.page.css(tag))
        return next(each for each, name in named if words in " ".join(name.split()))

    def _show(self, response):
        self.response, self.page = response, LexborHTMLParser(response.text if response.mimetype == "text/html" else "")
        return self


def _named(control):
    return [(control.attributes["name"], control.attributes.get("value") or "")] if "name" in control.attributes else []


def _fields(form):
    for control in form.css("input[name], select, textarea[name]"):
        name, kind = control.attributes["name"], control.attributes.get("type")
        if control.tag == "select":
            option = control.css_first("[selected]") or control.css_first("option")
            yield name, option.attributes.get("value", option.text()) or ""
        elif control.tag == "textarea":
            yield name, control.text()
        elif kind in ("checkbox", "radio"):
            yield from [(name, control.attributes.get("value", "on"))] * ("checked" in control.attributes)
        elif kind != "file":
            yield from _named(control)


@pytest.fixture
def lead(backend, make_backend):
    """In a project with no annotation, whose backend has no token."""
    (backend := make_backend(jobs=ALL_JOBS)).post("/setup", messages.setup())
    backend.report()
    return Lead(backend)


@pytest.fixture
def with_token(lead, studio, make_backend):  # noqa: F811
    """The same, beside a stand-in for Label Studio."""
    return Lead(make_backend(jobs="deliver"))
