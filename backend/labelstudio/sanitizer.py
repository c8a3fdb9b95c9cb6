"""What Label Studio does to a page before the browser sees it, as far as that moves the page's text.

Its sanitizer (sanitize-html) drops scripts, comments and most frames, and writes the rest out again. It closes open
tags by simpler rules than those of the HTML standard, so no standard parser can stand in for this step.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from ...model.text import well_formed
from .. import limits
from .task_data import UnreadableTaskError

_SPACE = r"\t\n\f\r "
_ATTRIBUTE = re.compile(
    rf"""([^{_SPACE}/>][^{_SPACE}/>=]*+)(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"([^"]*+)"?|'([^']*+)'?|([^{_SPACE}>]*+)))?"""
)
_MARKUP = regex.compile(  # as `re` mishandles groups in a possessive repeat before Python 3.13
    rf"<(?P<start>[a-zA-Z][^{_SPACE}/>]*+)"
    rf"(?P<attributes>(?:[{_SPACE}/]*+{_ATTRIBUTE.pattern}){{0,{limits.HTML_ATTRIBUTES}}}+)"
    rf"(?P<rest>[{_SPACE}/]*+)>?"
    rf"|</[{_SPACE}]*+(?P<end>[a-zA-Z][^{_SPACE}>]*+)[^>]*+>?"
    r"|<!(?=--).*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?:[!?]|/(?!>))[^>]*+>?",  # all of which is dropped
    regex.DOTALL,
)
_END_OF = {name: re.compile(rf"</{name}[{_SPACE}>]|\Z", re.IGNORECASE) for name in ("script", "style", "title")}
_REFERENCE = re.compile(r"&(#[0-9]{1,12}|#[xX][0-9a-fA-F]{1,12}|\w{2,32});?")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_WRITTEN_WITH_A_SLASH = _names("area base basefont br hr img input link meta")
_VOID = _WRITTEN_WITH_A_SLASH | _names("col command embed frame isindex keygen param source track wbr")
_SHOWN_AS_SOURCE = _names("iframe noembed noframes noscript plaintext textarea xmp")  # so attributes count as text
_FOREIGN = _names("math svg")
_HTML_AGAIN = _names("annotation-xml desc foreignobject mi mn mo ms mtext title")
_CLOSES = {
    name: _names(closed)
    for names, closed in (
        ("address article aside blockquote details div dl fieldset figcaption figure footer form header", "p"),
        ("h1 h2 h3 h4 h5 h6 hr main nav ol p pre section table ul", "p"),
        ("button datalist input output select textarea", "button datalist input optgroup option select textarea"),
        ("body", "head link script"),
        ("dd dt", "dd dt"),
        ("li", "li"),
        ("optgroup", "optgroup option"),
        ("option", "option"),
        ("rp rt", "rp rt"),
        ("tbody tfoot", "tbody thead"),
        ("td", "td th thead"),
        ("th", "th"),
        ("tr", "td th tr"),
    )
    for name in names.split()
}
"""For a start tag, the elements that it closes while one of them is the innermost."""

_NEEDS_A_VALUE = _names(
    "class height hidden href id lang loading name rel sizes src srcset style target title value width"
)
_is_video = re.compile(r"(?i)https://((www\.)?youtube(-nocookie)?\.com|youtu\.be)([/?#:]|$)").match
_has_banned_scheme = re.compile(r"(?i)\s*(?!(https?|ftp|mailto|tel):)[a-z][a-z0-9.+-]*:").match
_DECLARATION = re.compile(r"(?:^|;)\s*+(display|float|position|visibility)\s*+:([\sa-z-]*)")
_may_have_a_layout = re.compile("(?i)hidden|style").search


class _Open(NamedTuple):
    name: str
    drop_from: int | None  # where it starts in the output, if it is to go with its content
    is_source: bool


def sanitize(page: str) -> str:
    """Outside elements that show their source, all that is kept of attributes is the `_layout` that they give."""
    output = _Output()
    for kind, content, attributes in _tokens(well_formed(page)):
        if kind == "text":
            output.add_text(content)
        elif kind == "comment":
            output.count_a_tag()
        elif kind == "end":
            output.close(content)
        else:
            output.open(content, attributes, closes_itself=kind == "empty")
    output.close_down_to(0)
    return "".join(output.parts)


def _tokens(page: str) -> Iterator[tuple[str, str, str]]:
    """Each has a kind, its text or the name of its tag, and its attributes as they are written."""
    at = 0
    while found := _MARKUP.search(page, at):
        if at < found.start():
            yield "text", page[at : found.start()], ""
        at = found.end()
        if found["end"]:
            yield "end", found["end"].lower(), ""
        elif found["start"] and found.end("rest") < at:
            name, is_empty = found["start"].lower(), "/" in found["rest"]
            yield "empty" if is_empty else "start", name, found["attributes"]
            if name in _END_OF and not is_empty and (end := _END_OF[name].search(page, at)):
                yield "text", page[at : end.start()], ""
                at = end.start()
        elif found["start"] and at < len(page):
            raise UnreadableTaskError(f"a tag of the page has more than {limits.HTML_ATTRIBUTES:,} attributes")
        else:  # or a tag in which the page ends
            yield "comment", "", ""
    yield "text", page[at:], ""


class _Output:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._open: list[_Open] = []
        self._is_foreign = [False]
        self._work = 0

    def add_text(self, text: str) -> None:
        is_style = self._open and self._open[-1].name == "style"
        self.parts.append(text if is_style else html.escape(_unescape(text), quote=False))

    def open(self, name: str, written: str, closes_itself: bool = False) -> None:
        self.count_a_tag()
        while self._open and self._open[-1].name in _CLOSES.get(name, ()):
            self.close_down_to(len(self._open) - 1)
        in_source = bool(self._open) and self._open[-1].is_source
        attributes = _attributes(written) if in_source or name == "iframe" or _may_have_a_layout(written) else {}
        is_dropped = name == "script" or (name == "iframe" and not _is_video(attributes.get("src", "")))
        self._open.append(_Open(name, len(self.parts) if is_dropped else None, in_source or name in _SHOWN_AS_SOURCE))
        if not in_source:
            attributes = _layout(attributes)
        kept = "".join(map(_rewritten, attributes, attributes.values()))
        self.parts.append(f"<{name}{kept}{' /' * (name in _WRITTEN_WITH_A_SLASH)}>")
        if name in _FOREIGN or name in _HTML_AGAIN:
            self._is_foreign.append(name in _FOREIGN)
        if name in _VOID or (closes_itself and self._is_foreign[-1]):
            self.close_down_to(len(self._open) - 1)

    def close(self, name: str) -> None:
        self.count_a_tag()
        if (name in _FOREIGN or name in _HTML_AGAIN) and self._is_foreign[1:]:
            self._is_foreign.pop()
        depth = next((at for at in reversed(range(len(self._open))) if self._open[at].name == name), None)
        if depth is not None:
            self.close_down_to(depth)
        elif name in ("p", "br"):
            self.open(name, "")
            self.close_down_to(len(self._open) - (name == "p"))

    def close_down_to(self, depth: int) -> None:
        while len(self._open) > depth:
            name, drop_from, _ = self._open.pop()
            if drop_from is not None:
                del self.parts[drop_from:]
            elif name not in _WRITTEN_WITH_A_SLASH:
                self.parts.append(f"</{name}>")

    def count_a_tag(self) -> None:
        """A parser's time and memory grow with the number of tags, times their depth."""
        self._work += 10 + len(self._open)
        if self._work > limits.HTML_TAG_LEVELS:
            raise UnreadableTaskError("the page has too many tags, or nests them too deep: split the task")


def _unescape(text: str) -> str:
    """Python drops a reference to a control character, where browsers keep one character."""
    return _REFERENCE.sub(lambda found: html.unescape(found[0]) or "\x7f", text)


def _attributes(written: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for name, *value in _ATTRIBUTE.findall(written):
        # In an attribute, "&copy=1" is no reference.
        attributes.setdefault(name.lower(), re.sub(r"&#?\w+;", lambda found: _unescape(found[0]), "".join(value)))
    return attributes


def _layout(attributes: dict[str, str]) -> dict[str, str]:
    """One attribute, `layout`, if an element's own style or `hidden` says how it stands among its neighbours."""
    style = {key: value.strip() for key, value in _DECLARATION.findall(attributes.get("style", "").lower())}
    display = style.get("display", "")
    if attributes.get("hidden") or display == "none" or style.get("visibility") == "hidden":
        return {"layout": "hidden"}
    if display.endswith(("flex", "grid")):
        return {"layout": "items"}
    if style.get("float") in ("left", "right") or style.get("position") in ("absolute", "fixed"):
        return {"layout": "block"}
    if display.startswith(("block", "flow-root", "list-item", "table")):
        return {"layout": "block"}
    if display in ("inline", "contents"):
        return {"layout": "inline"}
    return {"layout": "apart"} if display.startswith("inline") else {}


def _rewritten(name: str, value: str) -> str:
    if name == "style":
        declarations = (each.partition(":") for each in value.split(";"))
        value = ";".join(f"{key.strip()}:{setting.strip()}" for key, _, setting in declarations if key.strip())
    elif name == "srcset":
        value = ", ".join(" ".join(each.split()) for each in re.split(r",\s+|(?<=\d[wx]),", value))
    if name.startswith("on") or (name in ("href", "src", "cite") and _has_banned_scheme(value)):
        return ""
    if value or name == "alt":
        return f' {name}="' + html.escape(value, quote=False).replace('"', "&quot;") + '"'
    return "" if name in _NEEDS_A_VALUE else f" {name}"
