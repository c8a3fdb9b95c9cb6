"""Changing some of a project's settings, and leaving the others as they are."""

import json
from collections.abc import Mapping
from typing import Any

from ..labelstudio import extra_params
from ..labelstudio.client import LabelStudio
from ..labelstudio.config import ConfigError
from ..labelstudio.options import Options, parse_options
from ..limits import OPTIONS_CHARACTERS
from ..settings import Settings
from ..store import ProjectRow
from .events import check_labels_named


def change(settings: Settings, project: ProjectRow, edits: Mapping[str, Any]) -> None:
    """In Label Studio, which passes them on to `/setup`."""
    assert settings.label_studio
    with LabelStudio(*settings.label_studio) as studio:
        number = studio.same_project(project.key).id
        extra_params.rewrite(studio, number, lambda typed: _edited(settings, project, typed, edits))


def to_paste(settings: Settings, project: ProjectRow, edits: Mapping[str, Any]) -> str:
    """The extra params with these edits, less any keys that are not ours, as their values are not stored."""
    ours = parse_options(project.options).model_dump_json(include={*Options.model_fields}, exclude_unset=True)
    return _edited(settings, project, ours, edits)


def _edited(settings: Settings, project: ProjectRow, typed: str, edits: Mapping[str, Any]) -> str:
    """A key that gets its default is taken out."""
    try:
        fields = dict(json.loads(typed.strip() or "null") or {}) | dict(edits)
    except (ValueError, TypeError):
        raise ConfigError("the extra params in Label Studio are not a JSON object: mend or empty them there") from None
    reset = {key for key, value in edits.items() if value == Options.model_fields[key].default}
    new = json.dumps({key: value for key, value in fields.items() if key not in reset}, ensure_ascii=False)
    if len(new) > OPTIONS_CHARACTERS:
        raise ConfigError(f"the settings may have {OPTIONS_CHARACTERS:,} characters as JSON, and would have more")
    settings.project_preset(parse_options(new).preset)
    check_labels_named(project, project.label_config, new)
    return new
