"""One question to an OpenAI-compatible server, within limits on time and size, and the text that it answers."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import openai

from ..errors import PyramidError, first_line
from ..text import well_formed
from .source import TextError

TIMEOUT_SECONDS = 60.0  # for the whole of one question, with its retry
_RETRIES = 1  # as each counts against the budget, even while the server is down
_RESPONSE_BYTES = 1_000_000  # which leaves room for a reasoning model's thoughts
_REASON_CHARACTERS = 300
_QUOTATION_CHARACTERS = 16  # so many in a row, in both a reason and the request, are taken for a quotation

_CAUSES = {
    401: "refused the key: check OPENAI_API_KEY",
    403: "refused access: check OPENAI_API_KEY and the model's name",
    404: "has no such route or model: check OPENAI_BASE_URL and the model's name",
    429: "is over its rate limit or its quota",
}
_ABOUT_THE_TEXT = 400, 413, 422, 500  # as from a content filter, or a context that is too short
_UNFINISHED = "length", "max_tokens", "model_length", "content_filter", "abort", "error"

Message = dict[str, str]


class Chat:
    """`spend` is called before each request, and raises to forbid it."""

    def __init__(self, model: str, base_url: str, key: str | None, spend: Callable[[], None]) -> None:
        self._model, self._base_url, self._spend = model, base_url, spend
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise PyramidError("OPENAI_API_KEY has a character that no key has: copy it again")
        self._client(_Http(spend))  # so that a mistyped address is refused now

    def ask(self, messages: list[Message]) -> str:
        """The client's errors go no further, as they may quote a text or the key."""
        messages = [each | {"content": well_formed(each["content"])} for each in messages]
        http = _Http(self._spend)
        try:
            asyncio.run(self._post(http, messages))
        except (TimeoutError, openai.APITimeoutError):
            if http.response is None:  # or else time ran out in the wait that the server asked for
                raise TextError(f"the LLM's server did not answer within {TIMEOUT_SECONDS:g} s") from None
        except openai.OpenAIError as error:
            if http.response is None:
                reason = self._quoted(first_line(error.__cause__ or error), messages)
                advice = "check that it runs, and OPENAI_BASE_URL"
                raise PyramidError(f"cannot reach the LLM's server: {advice} ({reason})") from None
        if not http.response.is_success:
            raise self._failure(http.response, messages)
        return self._content(http.response, messages)

    async def _post(self, http: "_Http", messages: list[Any]) -> None:
        """The client's own timeout begins anew with each byte, and only a coroutine can be ended at any point."""
        async with asyncio.timeout(TIMEOUT_SECONDS), self._client(http) as client:
            await client.chat.completions.with_raw_response.create(model=self._model, messages=messages)

    def _client(self, http: "_Http") -> openai.AsyncOpenAI:
        key = self._key or "none"  # local servers need none, but the client insists
        if self._base_url.lower().startswith(("http://", "https://")):
            with suppress(Exception):  # the HTTP library's own error, which quotes the address
                return openai.AsyncOpenAI(base_url=self._base_url, api_key=key, max_retries=_RETRIES, http_client=http)
        raise PyramidError("OPENAI_BASE_URL is not an address such as https://api.openai.com/v1")

    def _failure(self, response: Any, messages: list[Message]) -> PyramidError:
        status = response.status_code
        cause = _CAUSES.get(status, "gave no answer")
        if response.is_redirect:
            cause = "points to another address, which is not followed: check OPENAI_BASE_URL"
        reason = "" if status == 401 else self._quoted(_reason(response), messages)  # that one shows some of the key
        kind = TextError if status in _ABOUT_THE_TEXT else PyramidError
        return kind(f"the LLM's server {cause} (HTTP {status}{reason and ': '}{reason})")

    def _content(self, response: Any, messages: list[Message]) -> str:
        try:
            choice = response.json()["choices"][0]
            content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            reason = self._quoted(_reason(response), messages)
            advice = f"check OPENAI_BASE_URL ({reason})" if reason else "check OPENAI_BASE_URL"
            raise TextError(f"the LLM's server did not answer with a chat completion: {advice}") from None
        if refusal:
            raise TextError("the LLM refused to label a text")
        if (ending := choice.get("finish_reason")) in _UNFINISHED:
            raise TextError(f"the LLM's answer was cut off (finish_reason: {ending})")
        return content if isinstance(content, str) else ""

    def _quoted(self, reason: str, messages: list[Message]) -> str:
        """A reason is logged and stored. So it is one line without the key, and ends where it quotes the request."""
        reason = _one_line(reason.replace(self._key, "…") if self._key else reason)[:_REASON_CHARACTERS]
        sent = "\n".join(_one_line(each["content"]) for each in messages)
        for start in range(len(reason) - _QUOTATION_CHARACTERS + 1):
            if reason[start : start + _QUOTATION_CHARACTERS] in sent:
                return reason[:start] + "…"
        return reason


class _Http(openai.DefaultAsyncHttpxClient):
    """Pays for each request, retries too, and reads only so much. `response` is the last request's, if it got one."""

    def __init__(self, spend: Callable[[], None]) -> None:
        super().__init__(follow_redirects=False)
        self._spend = spend
        self.response: Any = None

    async def send(self, request: Any, **options: Any) -> Any:
        self._spend()
        self.response, body = None, bytearray()
        response = await super().send(request, **options | {"stream": True})
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _RESPONSE_BYTES:
                    raise TextError(f"the LLM's server sent more than {_RESPONSE_BYTES:,} bytes")
        finally:
            await response.aclose()
        response.headers.pop("content-encoding", None)  # as the body is unpacked by now
        self.response = type(response)(
            response.status_code, headers=response.headers, content=bytes(body), request=request
        )
        return self.response


def _reason(response: Any) -> str:
    """Servers put it in plain text, or under one of a few keys. A web page has none that is worth showing."""
    try:
        found = json.loads(response.content)
    except (ValueError, RecursionError):
        return "" if response.is_success or response.text.lstrip().startswith("<") else str(response.text)
    while found and isinstance(found, dict | list):
        if isinstance(found, list):
            found = found[0]
        else:
            found = found.get("error") or found.get("message") or found.get("detail") or found.get("msg")
    return found if isinstance(found, str) else ""


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
