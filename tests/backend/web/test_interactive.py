import pytest

from demo.project import CONFIG
from tests import messages
from tests.messages import region

TEXT = "Oslo, Kiev and Kiev, Kiev2, Oslo or Kiev"
OSLO, KIEV = region(0, 4, "Place"), region(5, 10, "Place")


def relabelled(result, *labels):
    return result | {"value": result["value"] | {"labels": list(labels)}}


def ids(results):
    return [each["id"] for each in results]


@pytest.fixture
def added(backend):
    def call(*drawn, config=CONFIG, **task):
        body = messages.predict([TEXT], config=config)
        body["tasks"][0] |= task
        body["params"]["context"] = {"result": drawn}
        (prediction,) = backend.post("/predict", body)["results"]
        call.result = prediction["result"]
        values = [each["value"] for each in call.result if each["type"] == "labels"]
        return [(each["text"], each["start"], *each["labels"]) for each in values]

    return call


def test_other_occurrences_of_what_was_just_marked_are_added_as_whole_words(added):
    assert added(region(15, 19, "Place"), KIEV) == [("Kiev", 36, "Place")]


def test_relabelled_span_is_repeated_and_not_the_one_that_was_drawn_last(added):
    assert added(region(0, 4, "Event")) == [("Oslo", 28, "Event")]
    assert added(KIEV) == [("Kiev", 15, "Place"), ("Kiev", 36, "Place")]  # and the annotator deletes both
    assert added(OSLO, KIEV) == [("Oslo", 28, "Place")]


def test_another_web_process_tells_the_touched_span_from_the_draft(added):
    assert added(OSLO, KIEV, drafts=[{"result": [region(0, 4, "Event"), KIEV]}]) == [("Oslo", 28, "Place")]


def test_suggestions_that_nobody_touched_are_not_repeated(added):
    assert added(OSLO | {"origin": "prediction-changed"}, KIEV | {"origin": "prediction"}) == [("Oslo", 28, "Place")]


def test_span_that_we_added_is_repeated_only_once_it_is_changed(added):
    added(KIEV)
    ours = added.result[0]
    assert added(KIEV, ours, OSLO) == [("Oslo", 28, "Place")]
    assert added(relabelled(ours, "Event")) == [("Kiev", 36, "Event")]  # and not the one that was drawn by hand


def test_new_label_replaces_the_old_on_what_we_added_each_time(added):
    added(KIEV)
    ours = ids(added.result)
    for label in ("Event", "Facility", "Place"):
        assert added(relabelled(KIEV, label)) == [("Kiev", 15, label), ("Kiev", 36, label)]
        assert ids(added.result) == ours


def test_occurrence_that_a_person_changed_keeps_its_label_and_its_place(added):
    added(KIEV)
    second, third = added.result
    dragged = third | {"value": third["value"] | {"start": 33}}
    added(KIEV, second, dragged)
    assert added(relabelled(second, "Event")) == [("Kiev", 36, "Event")]
    assert added(relabelled(KIEV, "Facility")) == [("Kiev", 36, "Facility")]
    assert added(KIEV, dragged) == [("Kiev", 36, "Place")] and third["id"] not in ids(added.result)


def test_span_that_is_drawn_puts_no_second_label_on_a_suggestion(added):
    assert added(KIEV, predictions=[{"result": [region(15, 19, "Event")]}]) == [("Kiev", 36, "Place")]


def test_new_label_replaces_that_of_the_prediction_on_screen_and_keeps_the_regions_choices(added):
    first, second = region(0, 4, "Event"), region(28, 32, "Event")
    choice = second | {"from_name": "sure", "type": "choices", "value": {"start": 28, "end": 32, "choices": ["yes"]}}
    stale = [each | {"id": f"old{each['id']}"} for each in (first, second)]
    task = {"predictions": [{"result": [first, second, choice]}, {"result": stale}]}
    task["annotations"] = [{"result": [region(28, 32, "Place") | {"id": "another annotator's"}]}]
    assert added(OSLO | {"origin": "prediction-changed"}, **task) == [("Oslo", 28, "Place")]
    assert ids(added.result) == [second["id"]] * 2 and added.result[1]["value"] == choice["value"]


def test_multiple_choice_gives_each_occurrence_all_labels_of_the_marked_one(added):
    config = CONFIG.replace("<Labels ", '<Labels choice="multiple" ')
    added(OSLO, config=config)
    (ours,) = added.result
    assert added(relabelled(OSLO, "Place", "Event"), ours, config=config) == [("Oslo", 28, "Event", "Place")]
    assert ids(added.result) == [ours["id"]]


def test_no_more_are_added_than_max_usages_leaves_room_for(added):
    assert added(KIEV, config=CONFIG.replace("<Labels ", '<Labels maxUsages="2" ')) == [("Kiev", 15, "Place")]


@pytest.mark.parametrize(("start", "end", "others"), [(0, 2, [8]), (5, 6, [16])])
def test_span_before_a_particle_is_repeated_and_one_syllable_only_in_the_same_word(backend, start, end, others):
    body = messages.predict(["서울에서 박씨 서울은 박물관 박씨"])
    body["params"]["context"] = {"result": [region(start, end, "Place")]}
    (prediction,) = backend.post("/predict", body)["results"]
    assert [each["value"]["start"] for each in prediction["result"]] == others


def test_project_that_never_nests_gets_no_span_inside_another(added, backend):
    backend.set_options(nesting="never")
    assert added(region(15, 26, "Place") | {"origin": "prediction"}, KIEV) == [("Kiev", 36, "Place")]
    ours = ids(added.result)
    assert added(relabelled(KIEV, "Event")) == [("Kiev", 36, "Event")] and ids(added.result) == ours
