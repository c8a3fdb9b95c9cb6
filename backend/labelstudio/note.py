"""How a project was before `connect`. It is kept in the model's description, where any machine can find it."""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

OPENING = "For `pyramid-ner disconnect`, the settings before: "
WEBHOOK_SWITCHES = "is_active", "send_payload", "send_for_all_actions"
_LINE = re.compile(f"{re.escape(OPENING)}(.*)")


class Note(BaseModel):
    sampling: str | None = "Sequential sampling"  # Label Studio's default
    show_collab_predictions: bool | None = None
    model_version: str | None = None
    had_model: bool | None = None  # None if the note does not say
    had_webhook: bool | None = None
    switched_off: list[str] = []  # of that webhook
    lacked_credentials: bool = False  # that webhook

    @classmethod
    def of(cls, project: dict[str, Any], had_model: bool, hooks: list[dict[str, Any]]) -> "Note":
        return cls(
            **project,
            had_model=had_model,
            had_webhook=bool(hooks),
            switched_off=[name for name in WEBHOOK_SWITCHES if hooks and not hooks[0][name]],
            lacked_credentials=bool(hooks) and hooks[0]["headers"] == without_credentials(hooks[0]["headers"]),
        )

    def __str__(self) -> str:
        return OPENING + self.model_dump_json(exclude_defaults=True)


def read_note(description: str | None) -> Note | None:
    line = _LINE.search(description or "")
    try:
        return Note.model_validate_json(line[1]) if line else None
    except ValidationError:  # someone has edited it
        return None


def without_note(description: str | None) -> str:
    return _LINE.sub("", description or "").strip()


def without_credentials(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() != "authorization"}
