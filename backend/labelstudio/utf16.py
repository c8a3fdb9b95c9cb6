"""JavaScript counts a string in UTF-16 units, of which an emoji has two. Python counts code points."""


def to_units(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def from_units(text: str, units: int) -> int:
    """An offset outside the text stays outside it."""
    inside = text[: max(0, units)].encode("utf-16-le", "surrogatepass")[: 2 * max(0, units)]
    return len(inside.decode("utf-16-le", "surrogatepass")) + units - len(inside) // 2


def to_code_points(text: str, units: int) -> int | None:
    """None if the offset lies outside the text, or inside a character."""
    offset = from_units(text, units)
    return offset if to_units(text, offset) == units else None
