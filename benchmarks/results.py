"""Finished runs, each saved when it ends, so that a table can be completed over many sittings."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pyramid_ner.model.atomic import replacing
from pyramid_ner.model.presets import Preset

RESULTS = Path(__file__).with_name("results.jsonl")

Result = dict[str, Any]


def saved(name: str, preset: Preset | None) -> Result | None:
    """None if the preset has changed since. After a change to the code, delete the lines that it affects."""
    result = _read().get(name)
    return result if result and result["settings"] == _settings(preset) else None


def save(name: str, preset: Preset | None, result: Result) -> None:
    results = _read() | {name: {"cell": name, "settings": _settings(preset)} | result}
    with replacing(RESULTS) as new:
        new.write_text("".join(json.dumps(results[name]) + "\n" for name in sorted(results)))


def checkpoint(name: str, preset: Preset | None, folder: Path) -> Path:
    """Where a run is kept until it is finished."""
    return folder / "unfinished" / f"{re.sub(r'[ /]', '_', name)}_{_settings(preset)}.pt"


def markdown(rows: dict[str, dict[str, Any]]) -> str:
    columns = list(next(iter(rows.values())))
    lines = [
        ["", *columns],
        ["---"] * (len(columns) + 1),
        *([name, *map(str, row.values())] for name, row in rows.items()),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _settings(preset: Preset | None) -> str | None:
    """A setting that is new, and off, changes nothing."""
    return hashlib.sha256(preset.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8] if preset else None


def _read() -> dict[str, Result]:
    lines = RESULTS.read_text().splitlines() if RESULTS.exists() else []
    return {result["cell"]: result for result in map(json.loads, lines)}
