"""The flags that say how to read a command's labelled files and texts. They do not apply to glossaries or patterns."""

from typing import NamedTuple


class Hints(NamedTuple):
    """The values of `--format`, `--text-field` and `--columns`. None leaves the matter to the content."""

    format: str | None = None
    text_field: str | None = None
    columns: str | None = None

    @property
    def column_names(self) -> list[str]:
        """That of the words, then those of the tags."""
        return [name.strip() for name in (self.columns or "").split(",") if name.strip()]


NO_HINTS = Hints()
