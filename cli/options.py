"""Flags that several commands share. One that is not given is None, so that the environment can supply it."""

from pathlib import Path
from typing import Annotated

from typer import Option

DataDir = Annotated[Path | None, Option(help="The backend's data folder.", show_default="~/.pyramid-ner")]
Preset = Annotated[
    str | None,
    Option(help="The kind of model: a built-in preset's name, or a TOML file.", show_default="by the language"),
]
Device = Annotated[
    str | None, Option(help="Where models run: cpu, cuda or cuda:N.", show_default="CUDA if there is one")
]
Cache = Annotated[Path | None, Option(help="A folder that keeps the encoder's output for later runs.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]

# For `Hints`, on each command that reads files.
_READING = "Reading files"
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="The files' format, such as jsonl, conll, csv or text.",
        show_default="told from the content",
        rich_help_panel=_READING,
    ),
]
TextField = Annotated[
    str | None,
    Option(metavar="NAME", help="The key or column that holds the text, such as doc.body.", rich_help_panel=_READING),
]
Columns = Annotated[
    str | None,
    Option(
        metavar="WORD,TAGS",
        help="The column of the words, then those of the tags, by name or by number from 1, such as 2,3.",
        rich_help_panel=_READING,
    ),
]
