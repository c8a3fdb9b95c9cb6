import pytest

from tests import messages
from tests.messages import region

TEXT = "Oslo, Kiev and Kiev, Kiev2, Oslo or Kiev"
OSLO, KIEV = region(0, 4, "Place"), region(5, 10, "Place")


@pytest.fixture
def added(backend):
    def call(*drawn, **task):
        body = messages.predict([TEXT])
        body["tasks"][0] |= task
        body["params"]["context"] = {"result": drawn}
        (prediction,) = backend.post("/predict", body)["results"]
        call.result = prediction["result"]
        return [(each["value"]["text"], each["value"]["start"], *each["value"]["labels"]) for each in call.result]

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
    assert added(ours | {"value": ours["value"] | {"labels": ["Event"]}}) == [
        ("Kiev", 6, "Event"),
        ("Kiev", 36, "Event"),
    ]


@pytest.mark.parametrize(("start", "end", "others"), [(0, 2, [8]), (5, 6, [16])])
def test_span_before_a_particle_is_repeated_and_one_syllable_only_in_the_same_word(backend, start, end, others):
    body = messages.predict(["서울에서 박씨 서울은 박물관 박씨"])
    body["params"]["context"] = {"result": [region(start, end, "Place")]}
    (prediction,) = backend.post("/predict", body)["results"]
    assert [each["value"]["start"] for each in prediction["result"]] == others


def test_project_that_never_nests_gets_no_span_inside_another(added, backend):
    backend.set_options(nesting="never")
    assert added(region(15, 26, "Place") | {"origin": "prediction"}, KIEV) == [("Kiev", 36, "Place")]
