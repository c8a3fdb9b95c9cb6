"""What a user says about files, where their content leaves doubt."""

from typing import NamedTuple


class Hints(NamedTuple):
    """The values of `--format`, `--text-field` and `--columns`. None leaves the matter to the content."""

    format: str | None = None
    text_field: str | None = None
    columns: str | None = None


NO_HINTS = Hints()
