"""The colours that a labeling config gives its labels."""

import re
from functools import lru_cache

from defusedxml import ElementTree

# A colour goes into a style sheet, so it may be nothing else.
_is_a_colour = re.compile(
    r"#[0-9a-f]{3,8}|[a-z]{3,20}|(rgb|hsl)a?\([0-9 ,.%/]{5,40}\)", re.IGNORECASE | re.ASCII
).fullmatch


@lru_cache(maxsize=64)
def colours_in(xml: str) -> dict[tuple[str, str], str]:
    """By the name of the control tag and the label's value. `xml` is a config that can be served."""
    tags = {
        element: {name.lower(): value for name, value in element.attrib.items()}
        for element in ElementTree.fromstring(xml.lstrip("\ufeff \t\r\n"), forbid_dtd=True).iter()
    }
    return {
        (own.get("name", ""), tags[label].get("value", "")): colour
        for control, own in tags.items()
        if "toname" in own
        for label in control.iter()
        if _is_a_colour(colour := (tags[label].get("background") or tags[label].get("color", "")).strip())
    }
