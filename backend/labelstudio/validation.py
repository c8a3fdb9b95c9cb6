"""Label Studio's check of predictions, which a feature flag turns on.

The check knows only the names and labels that the config spells out. It refuses any region on a repeated text, or with
a task's own label beside listed ones, and the label stream then fails to serve that task.
"""

from .client import LabelStudio, LabelStudioError
from .object_tag import Config

REFUSED = "this Label Studio checks predictions, and its check refuses a Repeater, or tasks' labels beside listed ones"


def may_fail_the_check(config: Config) -> bool:
    for tag in config:
        listing = {label.tag for label in tag.labels} | {each.control.name for each in tag.attributes if each.values}
        controls = (*tag.controls, *(each.control for each in tag.attributes))
        if tag.repeaters or any(each.field and each.name in listing for each in controls):
            return True
    return False


def checks_predictions(studio: LabelStudio, task: int) -> bool:
    """No Label Studio stores a prediction whose region is a number, and the refusal tells whether it was checked."""
    try:
        studio.request("POST", "/api/predictions/", json={"task": task, "result": [0]})
    except LabelStudioError as error:
        return "Error validating prediction" in str(error)
    return False
