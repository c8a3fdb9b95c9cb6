import gzip
import json
import logging
import time
import traceback
from itertools import repeat

import pytest
from werkzeug import Response

from benchmarks.stand_in_llm import completion, stand_in
from demo.project import unmark
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.suggest import chat
from pyramid_ner.model.suggest.llm import LanguageModel
from pyramid_ner.model.suggest.source import Brief, TextError
from pyramid_ner.model.text import Document

KEY = "sk-secret"
HINTS = {"Place": "a town or a country", "Organisation": ""}
TEXT = " The Bank of Oslo left Oslo for Oslofjord. "
OSLO = '{"text": "Oslo", "label": "Place"}'


def connect(server, **options):
    return LanguageModel("small", server.url, KEY, Brief(HINTS, **options))


def found(answer, text=TEXT):
    with stand_in(lambda _: answer) as server:
        return [(text[span.start : span.end], span.label) for span in connect(server).find([text])[0]]


def test_request_has_the_labels_hints_instructions_and_the_passage_verbatim():
    with stand_in(lambda _: []) as server:
        assert connect(server, instructions="Skip rivers.").find([TEXT, " "]) == [[], []]
    [request] = server.requests
    system, passage = request["messages"]
    assert (request["model"], server.keys, passage) == ("small", [KEY], {"role": "user", "content": TEXT})
    assert all(each in system["content"] for each in ("Place: a town or a country", "Organisation", "Skip rivers."))


def test_span_counts_only_if_its_words_are_in_the_text_and_its_label_is_known():
    answer = [("Bank of Oslo", "ORGANISATION"), ("Oslo", "place"), ("Rome", "Place"), ("Bank", "Shop"), ("", "Place")]
    assert found(answer * 2) == [("Bank of Oslo", "Organisation"), ("Oslo", "Place"), ("Oslo", "Place")]
    assert found([("北京", "Place")], "我在北京工作\ud83d") == [("北京", "Place")]


@pytest.mark.parametrize(
    "answer",
    [
        f'Sure {{!}}\n```json\n{{"entities": [{OSLO}]}}\n```\nAnything else?',
        f'{{"entities": [{OSLO}, {{"text": "Bank of Oslo", "label": "Organis',
        f'{{"entities": [null, {{"text": 3, "label": []}}, {OSLO}]}}',
        f'<think>{{"text": "Bank", "label": "Place"}}? No.</think>[{OSLO}]',
        completion(
            {"content": [{"type": "thinking"}, {"type": "text", "text": OSLO[:9]}, {"type": "text", "text": OSLO[9:]}]}
        ),
        Response(gzip.compress(completion({"content": OSLO}).data), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_complete_entities_are_kept_from_an_untidy_answer(answer):
    assert found(answer) == [("Oslo", "Place")] * 2


@pytest.mark.parametrize("answer", ['None: {"entities": [ ]}', "[]", "```json\n[]\n```\n"])
def test_empty_list_is_an_answer(answer):
    assert found(answer) == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "JSON"),
        ("Oslo is a place [1].", "JSON"),
        ('{"a":' * 1500, "JSON"),
        ('{"entities": [{"name": "Oslo", "type": "Place"}]}', "JSON"),
        ('I cannot give you {"entities": [{"text": "...", "label": "..."}]} for this.', "JSON"),
        (f"<think>Perhaps {OSLO}", "JSON"),
        (OSLO * 2000, "more than 50,000 characters"),
        (completion({"content": None, "refusal": "No."}), "refused"),
        (completion({"content": f'{{"entities": [{OSLO}, '}, "length"), "cut off"),
        (completion({"content": "[]"}, "content_filter"), "cut off"),
        (Response(repeat(b" " * 65536)), "more than 1,000,000 bytes"),
        (Response(gzip.compress(b" " * 2_000_000), 400, {"Content-Encoding": "gzip"}), "more than 1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_answer_is_not_taken_for_a_text_without_entities(answer, cause):
    with pytest.raises(TextError, match=cause):
        found(answer)


@pytest.mark.parametrize("body", ["<html>", '{"choices": [null]}', '{"error": {"code": 429}}'])
def test_response_that_is_no_completion_is_not_taken_for_a_text_without_entities(body):
    with pytest.raises(PyramidError, match="chat completion"):
        found(Response(body))


def test_long_text_goes_in_passages_and_keeps_its_offsets():
    text, calls = "We flew to Oslo. " * 200, []
    with stand_in(lambda _: [("Oslo", "Place")]) as server:
        [spans] = connect(server).find([text], lambda *report: calls.append(report))
    passages = [request["messages"][-1]["content"] for request in server.requests]
    assert "".join(passages) == text and len(passages) == len(calls) == 3
    assert [span.start for span in spans] == list(range(11, len(text), 17))


def test_most_similar_examples_come_last_and_never_the_passage_itself():
    near, others = unmark("The {O Bank of {P Rome}} left."), [Document(f"The day {index}.") for index in range(9)]
    examples = [*others, near, Document(TEXT), Document(TEXT + "x" * 9000), Document(TEXT * 2, (), frozenset(HINTS))]
    with stand_in(lambda _: []) as server:
        connect(server, examples=lambda: examples).find([TEXT])
    turns = server.requests[0]["messages"][1:-1]
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * 4
    assert turns[-2]["content"] == near.text and not any("Oslo" in turn["content"] for turn in turns)
    assert json.loads(turns[-1]["content"])["entities"][1] == {"text": "Rome", "label": "Place"}


@pytest.mark.parametrize("status", [429, 503])
def test_passing_fault_is_tried_once_more_and_both_calls_are_paid(status):
    answers, spent = iter([status, [("Oslo", "Place")]]), []
    with stand_in(lambda _: next(answers)) as server:
        assert connect(server, spend=lambda: spent.append(1)).find(["Oslo"]) != [[]]
    assert len(spent) == 2


def test_spent_budget_sends_nothing():
    def spend():
        raise PyramidError("the budget is spent")

    with stand_in(lambda _: []) as server, pytest.raises(PyramidError, match="budget"):
        connect(server, spend=spend).find([TEXT])
    assert server.requests == []


@pytest.mark.parametrize(
    ("status", "headers", "cause", "calls"),
    [
        (401, {}, "refused the key", 1),
        (429, {"Retry-After-Ms": "1"}, "rate limit", 2),
        (429, {"Retry-After": "3600"}, "rate limit", 1),
        (500, {"Retry-After-Ms": "1"}, "HTTP 500", 2),
        (307, {"Location": "/v1/chat/completions"}, "not followed", 1),
    ],
)
def test_refusal_is_named_without_the_key_or_any_text(caplog, status, headers, cause, calls):
    caplog.set_level(logging.DEBUG)
    with (
        stand_in(lambda passage: Response(KEY + passage, status, headers)) as server,
        pytest.raises(PyramidError, match=cause) as raised,
    ):
        connect(server).find([TEXT])
    shown = caplog.text + "".join(traceback.format_exception(raised.value))
    assert len(server.requests) == calls and KEY not in shown and "Oslo" not in shown


@pytest.mark.parametrize(
    ("status", "body", "shown"),
    [
        (400, {"error": {"message": "The context\nis too \x1blong."}}, "(HTTP 400: The context is too long.)"),
        (422, {"detail": [{"msg": f"Cannot read '{TEXT.strip()}'"}]}, "(HTTP 422: Cannot read '…)"),
        (504, {"message": f"Timed out for {KEY}"}, "(HTTP 504: Timed out for …)"),
        (200, {"error": "Loading"}, "(Loading)"),
    ],
)
def test_servers_reason_is_given_up_to_where_it_quotes_the_text(status, body, shown):
    with pytest.raises(PyramidError) as raised:
        found(Response(json.dumps(body), status, {"Retry-After-Ms": "1"}))
    assert str(raised.value).endswith(shown)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response(time.sleep(0.05) or b" " for _ in repeat(0)), "did not answer within 1 s"),
        (Response("Slow down", 429, {"Retry-After": "30"}), "HTTP 429: Slow down"),
    ],
    ids=["a byte at a time", "a long wait before the retry"],
)
def test_question_has_a_limit_on_its_whole_time(monkeypatch, answer, cause):
    answers = iter([[], answer, [("Oslo", "Place")]])
    with stand_in(lambda _: next(answers)) as server:
        (source := connect(server)).check()
        with monkeypatch.context() as patch, pytest.raises(PyramidError, match=cause):
            patch.setattr(chat, "TIMEOUT_SECONDS", 1)
            source.find([TEXT])
        assert source.find(["Oslo"]) != [[]]


def test_stopped_server_is_named():
    with stand_in(lambda _: []) as server:
        source = connect(server)
    with pytest.raises(PyramidError, match="cannot reach"):
        source.find([TEXT])


def test_check_sends_no_task_text_and_wants_a_completion():
    answers = iter([[], Response("<html>")])
    with stand_in(lambda _: next(answers)) as server:
        source = connect(server, examples=lambda: [Document(TEXT)])
        source.check()
        with pytest.raises(PyramidError, match="chat completion"):
            source.check()
    assert "Oslo" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("url", "key", "cause"),
    [("127.0.0.1/v1", None, "BASE_URL"), ("http://127.0.0.1:x/v1", "", "BASE_URL"), ("", "a\nb", "API_KEY")],
)
def test_mistyped_address_or_key_is_named(url, key, cause):
    with pytest.raises(PyramidError, match=cause):
        LanguageModel("small", url, key, Brief(HINTS))
