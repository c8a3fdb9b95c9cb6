import json

import pytest

from demo.project import unmark
from pyramid_ner.backend.labelstudio.options import Options
from pyramid_ner.backend.store import is_forgotten
from pyramid_ner.model.cache import NO_TASK
from pyramid_ner.pages.setting_fields import FIELDS
from tests import corpus
from tests.messages import key

SET = {
    "threshold": 0.555,
    "thresholds": {"Event": 0.9},
    "hide_labels": ["Place", "Event"],
    "label_map": {"Town": "Place"},
    "leave_out_annotators": [10, 7],
    "ranking": False,
    "nesting": "never",
    "preset": "fast",
}


def to_paste(lead):
    return json.loads(lead.page.css_first("textarea[readonly]").text())


def test_every_setting_has_a_field(lead):
    assert FIELDS.keys() == Options.model_fields.keys()
    lead.backend.set_options(**SET)
    assert {each.attributes["name"] for each in lead.open("settings").page.css("[name]")} >= FIELDS.keys()


def test_only_edited_keys_change_and_without_a_token_they_are_shown_to_paste(lead):
    lead.backend.set_options(**SET)
    assert "Nothing was changed" in lead.open("settings").press("Save the settings").text
    lead.press("Save the settings", threshold=" 62,5% ", ranking="on", thresholds=["30", "", "", ""], review_tab=None)
    changed = SET | {"threshold": 0.625, "thresholds": {"Place": 0.3}, "review_tab": False}
    assert to_paste(lead) == {name: value for name, value in changed.items() if name != "ranking"}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"threshold": "0.7"}, "a percentage from 1 to 100"),
        ({"threshold": "nan"}, "a percentage from 1 to 100"),
        ({"retrain_every": "0"}, "retrain_every"),
        ({"label_map": "Town"}, "such as Town=Place"),
        ({"label_map": "Town=Plaice"}, "did you mean 'Place'"),
        ({"preset": "/etc/passwd"}, "preset"),
        ({"preset": "mine"}, "choose one of"),
        ({"was": "["}, "load the page again"),
    ],
)
def test_bad_setting_is_refused_and_the_form_keeps_what_was_typed(lead, typed, cause):
    assert cause in lead.open("settings").press("Save the settings", blind_share="25", **typed).refusal
    assert lead.page.css_first("#blind_share").attributes["value"] == "25"


def test_test_set_comes_from_a_file_or_the_ground_truth_and_is_cleared(lead, tmp_path):
    file = corpus.write_jsonl(tmp_path / "test.jsonl", corpus.many(3))
    assert "one of 3 texts" in lead.open("settings").press("Use this file", (file.name, file.read_bytes())).text
    assert "as ground truth" in lead.press("starred").refusal and "one of 3 texts" in lead.text
    lead.backend.annotate([unmark("To {P Rome}")], ground_truth=True)
    assert "one of 1 text" in lead.press("starred").text and "has none" in lead.press("Have no test set").text


def test_task_is_shown_before_it_is_erased(lead):
    lead.backend.annotate(map(unmark, ["To {P Rome}", "To {P Oslo}"]))
    assert (
        "To Oslo" in lead.open("settings").press("Show it first", erase="#2").text and len(lead.backend.stored()) == 2
    )
    assert "Erased task 2" in lead.press("Erase task 2").text and [each.id for each in lead.backend.stored()] == [1]
    assert "is no task" in lead.press("Show it first", erase="9" * 30).text


def test_task_0_is_not_erased_as_that_number_stands_for_all_uploaded_texts(lead):
    assert "no task 0" in lead.open("settings", erase="0").press("Erase task 0").refusal
    with lead.backend.database.read() as session:
        assert not is_forgotten(session, key(), NO_TASK)
