"""Changing the extra params of a project's model, which is where its settings live."""

import json
from collections.abc import Callable

from .client import LabelStudio, LabelStudioError
from .connect import save_model
from .messages import is_our_name


def rewrite(studio: LabelStudio, project_id: int, edit: Callable[[str], str]) -> None:
    """`edit` is given them as they are typed. Label Studio calls our `/setup` meanwhile, so hold no transaction."""
    models = studio.request("GET", "/api/ml/", params={"project": project_id})
    if not (model := next((each for each in models if is_our_name(each["model_version"] or "")), None)):
        raise LabelStudioError("the project in Label Studio is not connected to this backend: have it connected again")
    old = model["extra_params"]
    new = edit(json.dumps(old) if isinstance(old, dict) else old or "")
    # For an empty password, Label Studio keeps the one that it has.
    credentials = (model["basic_auth_user"], "") if model["auth_method"] == "BASIC_AUTH" else None
    save_model(studio, model, credentials, extra_params=json.loads(new) if isinstance(old, dict) and old else new)
