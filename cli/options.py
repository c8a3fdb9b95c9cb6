"""Flags that several commands share. One that is not given is None, so that the environment can supply it."""

from pathlib import Path
from typing import Annotated

from typer import Option

DataDir = Annotated[Path | None, Option(help="Where all data is kept.", show_default="~/.pyramid-ner")]
Preset = Annotated[str | None, Option(help="A built-in preset or a TOML file.", show_default="default")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N.", show_default="CUDA if there is one")]
Cache = Annotated[Path | None, Option(help="A folder that keeps the encoder's output for later runs.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
