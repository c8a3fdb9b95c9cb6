"""`<HyperText>`: a page of HTML.

The editor's *global offsets* count the code points of all text nodes, shown or not, and 1 for each `<br>`. Our text is
what a person sees: white space is collapsed, what is hidden is left out, and each block has a line of its own.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .. import limits
from .sanitizer import sanitize
from .shown_tag import ShownTag
from .task_data import UnreadableTaskError
from .text_object import TextObject, UnmappedError
from .utf16 import to_code_points

_is_block = re.compile(
    "address|article|aside|blockquote|caption|center|d[dlt]|details|dialog|dir|div|fieldset|figcaption|figure|footer"
    "|form|h[1-6r]|header|hgroup|legend|li|listing|main|menu|nav|[ou]l|p|pre|search|section|summary|t[dhr]|table|xmp"
).fullmatch
_STANDS_APART = {"button", "embed", "iframe", "img", "input", "rt", "select", "sup", "svg", "textarea"}
_UNSEEN = {"audio", "canvas", "datalist", "desc", "iframe", "noembed", "noframes", "noscript", "rp", "select"}
_UNSEEN |= {"style", "textarea", "title", "video"}
_KEEPS_LINES = {"listing", "pre", "xmp"}
_WORDS_OR_SPACE = re.compile(r"([^\t\n\f\r ]+(?: [^\t\n\f\r ]+){0,999})|[\t\n\f\r ]+")  # a repeat takes memory
_SPACE, _LINE, _BORDER = 1, 2, 3  # what may lie between two runs. The greatest counts
_GAP_AROUND = {"inline": 0, "apart": _SPACE, "block": _BORDER, "items": _BORDER}  # for each layout


class _Visit(NamedTuple):
    """A text node, or the start or the end of an element."""

    path: str  # as the editor writes it
    text: str = ""
    is_seen: bool = True
    keeps_lines: bool = False
    gap: int = 0  # that an element puts between what is before this place and what is after
    has_items: bool = False  # whether each element right inside it is a block
    in_nav: bool = False


class _Run(NamedTuple):
    """Characters that follow each other both in our text and in the editor's count."""

    ours: int
    theirs: int
    length: int


class HyperText(TextObject):
    def __init__(self, tag: ShownTag, content: Any) -> None:
        if len(content) > limits.HTML_CHARACTERS:
            raise UnreadableTaskError(f"the page has more than {limits.HTML_CHARACTERS:,} characters: split the task")
        self._runs: list[_Run] = []
        self._nodes: dict[str, tuple[int, int]] = {}  # the global offsets of each path's start and end
        counted, seen, borders = [], [], []
        ours = theirs = gap = 0
        for path, text, is_seen, keeps_lines, its_gap, *_ in _walk(content, tag.inline):
            self._nodes[path] = self._nodes.get(path, (theirs,))[0], theirs + len(text)
            gap = max(gap, its_gap)
            for found in _WORDS_OR_SPACE.finditer(text) if is_seen else ():
                if not (words := found[1]):
                    gap = max(gap, _LINE if keeps_lines and "\n" in found[0] else _SPACE)
                    continue
                if gap and ours:
                    borders += [ours] * (gap == _BORDER)
                    seen.append(" " if gap == _SPACE else "\n")
                    ours += 1
                self._runs.append(_Run(ours, theirs + found.start(), len(words)))
                seen.append(words)
                ours, gap = ours + len(words), 0
            counted.append(text)
            theirs += len(text)
        super().__init__(tag, "".join(seen))
        self.borders, self._counted = borders, "".join(counted)

    def position(self, start: int, end: int) -> dict[str, Any]:
        """Given empty paths, the editor draws a region by its global offsets, and saves it with real paths."""
        first, last = self._convert(start, end, "ours", "theirs") or (0, 0)
        paths = {"start": "", "end": "", "startOffset": 0, "endOffset": 0}
        return {**paths, "globalOffsets": {"start": first, "end": last}, "text": self.text[start:end]}

    def locate(self, value: Any) -> tuple[int, int]:
        match value:
            case {"globalOffsets": {"start": int(start), "end": int(end)}} | {"start": int(start), "end": int(end)}:
                pass
            case {"start": str(first), "end": str(last), "startOffset": int(start), "endOffset": int(end)}:
                start, end = self._resolve(first, start), self._resolve(last, end)
            case _:
                raise UnmappedError
        if not 0 <= start <= end <= len(self._counted):
            raise UnmappedError("its position is not in the page")
        if not _is_quoted(self._counted[start:end], str(value.get("text") or "")):
            raise UnmappedError("the page has other words at its position than it quotes")
        if not (found := self._convert(start, end, "theirs", "ours")):
            raise UnmappedError("it is on no visible text of the page")
        return found

    def _resolve(self, path: str, units: int) -> int:
        """The global offset of a place in a node."""
        if path in self._nodes:
            start, end = self._nodes[path]
            if (offset := to_code_points(self._counted[start:end], units)) is not None:
                return start + offset
        raise UnmappedError("its position is not in the page")

    def _convert(self, start: int, end: int, source: str, target: str) -> tuple[int, int] | None:
        """A range in the other count, narrowed to the characters that both have. None if it has none of those."""
        old, new = attrgetter(source), attrgetter(target)
        first = bisect_right(self._runs, start, key=lambda run: old(run) + run.length)
        last = bisect_left(self._runs, end, key=old) - 1
        if start >= end or first > last:
            return None
        left, right = self._runs[first], self._runs[last]
        return new(left) + max(0, start - old(left)), new(right) + min(right.length, end - old(right))


def _walk(page: str, inline: bool) -> Iterator[_Visit]:
    """All nodes below the editor's root, in document order. An element is visited before and after its content."""
    markup = sanitize(page) if inline else sanitize(page).removeprefix("\ufeff")  # a frame drops a byte order mark
    tree = LexborHTMLParser(markup, is_fragment=inline, scripting=True)
    first = tree.root if inline else tree.body and tree.body.first_child
    has_items = not inline and tree.body is not None and tree.body.attrs.get("layout") == "items"
    levels = [(_siblings(first), dict[str, int](), _Visit("", has_items=has_items))]
    while levels:
        nodes, counts, parent = levels[-1]
        if (node := next(nodes, None)) is None:
            yield levels.pop()[2]
            continue
        name = "text()" if node.is_text_node else str(node.tag).lower()
        counts[name] = counts.get(name, 0) + 1
        path = f"{parent.path}/{name}[{counts[name]}]"
        if node.is_text_node:
            yield _Visit(path, node.text_content or "", parent.is_seen, parent.keeps_lines)
        elif node.is_element_node:
            layout = node.attrs.get("layout") or ""
            is_seen = parent.is_seen and layout != "hidden"
            gap = _gap_around(name, layout, parent) if is_seen else 0
            yield _Visit(path, "\n" * (name == "br"), is_seen, gap=gap)
            inside = _Visit(
                path,
                is_seen=is_seen and name not in _UNSEEN,
                keeps_lines=parent.keeps_lines or name in _KEEPS_LINES,
                gap=gap,
                has_items=layout == "items" or name == "nav",
                in_nav=parent.in_nav or name == "nav",
            )
            levels.append((_siblings(node.first_child), {}, inside))


def _gap_around(name: str, layout: str, parent: _Visit) -> int:
    """The items of a `<nav>` count as blocks, as style sheets set them apart."""
    if name == "br":
        return _LINE
    if parent.has_items or (parent.in_nav and name == "a"):
        return _BORDER
    own = _GAP_AROUND.get(layout, _BORDER if _is_block(name) else 0)
    return max(own, _SPACE if name in _STANDS_APART else 0)


def _siblings(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.next


def _is_quoted(counted: str, quote: str) -> bool:
    """A quote has only what was shown, perhaps in another letter case, and writes a line break as backslash and n."""
    letters = iter(counted.casefold())
    return all(letter in letters for letter in "".join(quote.replace("\\n", " ").casefold().split()))
