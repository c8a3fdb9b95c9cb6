import json

import pytest

from pyramid_ner.backend.labelstudio.disconnect import _before
from pyramid_ner.backend.labelstudio.note import OPENING


@pytest.mark.parametrize(
    ("title", "selected", "by_hand"),
    [
        ("pyramid-ner", "", False),
        ("pyramid-ner", "old", False),
        ("pyramid-ner", "pyramid-ner", True),
        ("mine", "", True),
    ],
)
def test_note_that_has_only_the_settings_still_tells_who_added_the_model(title, selected, by_hand):
    settings = {"sampling": "Uniform sampling", "show_collab_predictions": True, "model_version": selected}
    note = _before({"title": title, "description": f"Ours\n{OPENING}{json.dumps(settings)}\nAsk Ana"})
    assert (note.had_model, note.had_webhook, note.sampling) == (by_hand, by_hand, "Uniform sampling")


@pytest.mark.parametrize("description", [None, "", f"{OPENING}{{edited"])
def test_model_without_a_readable_note_is_not_taken_for_one_that_connect_added(description):
    assert _before({"title": "pyramid-ner", "description": description}).had_model
