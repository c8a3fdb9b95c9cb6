"""`<Paragraphs>`: the turns of a dialogue."""

import json
import math
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from .results import turn_range
from .shown_tag import ShownTag
from .task_data import UnreadableTaskError
from .text_object import TextObject, UnmappedError
from .utf16 import to_code_points, to_units


class Paragraphs(TextObject):
    """One text with a line for each turn, so that a turn is read with its neighbours. Speakers' names are left out."""

    TAKES_A_LIST = True

    def __init__(self, tag: ShownTag, content: Any) -> None:
        try:
            turns = json.loads(content) if tag.is_url else content
        except (ValueError, RecursionError):
            raise UnreadableTaskError("the file of turns is not JSON") from None
        if not (isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)):
            raise UnreadableTaskError(f"the data field {tag.field!r} is not a list of turns")
        if turns and tag.text_key not in turns[0]:
            raise UnreadableTaskError(f"the turns have no key {tag.text_key!r}: name theirs in the tag's textKey")
        said = (turn.get(tag.text_key) for turn in (sorted(turns, key=_time) if tag.sorts_turns else turns))
        self._turns = [str(words) if type(words) in (str, int) else "" for words in said]
        self._starts = [0, *accumulate(len(turn) + 1 for turn in self._turns[:-1])]
        super().__init__(tag, "\n".join(self._turns))
        self.borders = [start - 1 for start in self._starts[1:]]

    def position(self, start: int, end: int) -> dict[str, Any]:
        (first, start_offset), (last, end_offset) = self._in_turn(start), self._in_turn(end)
        offsets = {"startOffset": start_offset, "endOffset": end_offset}
        return {"start": str(first), "end": str(last), **offsets, "text": self.text[start:end]}

    def locate(self, value: Any) -> tuple[int, int]:
        if not (ends := turn_range(value)):
            raise UnmappedError
        return self._in_text(*ends[0]), self._in_text(*ends[1])

    def _in_turn(self, offset: int) -> tuple[int, int]:
        turn = bisect_right(self._starts, offset) - 1
        return turn, to_units(self._turns[turn], offset - self._starts[turn])

    def _in_text(self, turn: int, units: int) -> int:
        if turn >= len(self._turns) or (offset := to_code_points(self._turns[turn], units)) is None:
            raise UnmappedError("its position is not in the dialogue")
        return self._starts[turn] + offset


def _time(turn: dict[str, Any]) -> tuple[float, float]:
    """The editor's order under `contextScroll`. It takes a start of 0 for none, and shows such a turn last."""
    start, end, duration = (_seconds(turn.get(key)) for key in ("start", "end", "duration"))
    return (start, end or start + duration) if turn.get("start") else (math.inf, 0)


def _seconds(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return 0
