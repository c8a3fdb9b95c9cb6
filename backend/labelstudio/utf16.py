"""JavaScript counts a string in UTF-16 units, of which an emoji has two. Python counts code points."""


def to_units(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def to_code_points(text: str, units: int) -> int | None:
    """None if the offset lies outside the text, or inside a character."""
    offset = len(text.encode("utf-16-le", "surrogatepass")[: 2 * units].decode("utf-16-le", "surrogatepass"))
    return offset if to_units(text, offset) == units else None
