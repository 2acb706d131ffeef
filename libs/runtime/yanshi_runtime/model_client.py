"""Calls to an OpenAI-compatible model. A failure is a result, never an exception."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

import httpx2
from prometheus_client import Counter, Histogram
from pydantic_core import to_json

from yanshi_contracts.calls import ModelCall, Trouble
from yanshi_runtime.clock import Clock
from yanshi_runtime.completions import Completion, read_completion, read_failure
from yanshi_runtime.counting import from_zero
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http_client import http_client
from yanshi_runtime.settings.models import Model, Role
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.stand_in import STAND_IN, stand_in_answer
from yanshi_runtime.tokens import estimate_tokens

Messages = Sequence[dict[str, Any]]

_RETRY_AFTER_S = 1.0
_MAX_RETRY_AFTER_S = 10.0
_OFFER_TOOLS_AGAIN_S = 600
_ABOUT_THE_PROMPT = (Trouble.FILTERED, Trouble.TOO_LONG)

calls = Counter("yanshi_model_calls", "Model calls.", ["role", "result"])
tokens = Counter(
    "yanshi_model_tokens",
    "Tokens by kind: input (less what was cached), cached and output.",
    ["account", "role", "kind"],
)
costs = Counter("yanshi_model_cost", "In the currency of [models.prices].", ["account", "role"])
call_seconds = Histogram(
    "yanshi_model_call_seconds",
    "How long a model call took.",
    ["role"],
    buckets=(0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120),
)


@dataclass(frozen=True)
class Answer:
    text: str | None
    """Without reasoning. None if the model gave nothing usable; the last call says why."""
    calls: tuple[ModelCall, ...]
    proposal: dict[str, Any] | None = None
    """In place of text, the message in which it calls tools."""
    endpoint: int | None = None
    """Which of the role's endpoints answered."""

    @property
    def error(self) -> str:
        return self.calls[-1].error or "" if self.calls else "no model is set"

    @property
    def trouble(self) -> Trouble | None:
        return self.calls[-1].trouble if self.calls else Trouble.BAD_SETTINGS


class ModelClient:
    """One role's model. Where there is none, a stand-in serves sandbox accounts."""

    def __init__(self, settings: Settings, role: Role, clock: Clock) -> None:
        self._settings = settings
        self._role = role
        self._clock = clock
        model = settings.models.resolve(role)
        self._endpoints = [_Endpoint(each) for each in model.with_fallbacks()] if model else []
        from_zero(calls, [role], ["ok", "failed"])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for endpoint in self._endpoints:
            await endpoint.close()

    def serves(self, account: str) -> bool:
        known = self._settings.accounts.get(account)
        return bool(self._endpoints) or (known is not None and known.endpoint == "sandbox")

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        lighter: Callable[[], Messages] | None = None,
        tools: Messages = (),
        only: int | None = None,
    ) -> Answer:
        """`model` is another name at the role's endpoint.

        A busy provider gets one more try, and then the fallback does. A prompt that was filtered
        or too long is never sent again: `lighter` gives one with less history to send instead.
        A talk with tools goes on at `only` the endpoint that began it.
        """
        if not self.serves(account):
            return Answer(None, ())
        if not self._endpoints:
            text = stand_in_answer(self._role)
            free = Completion(text, text, prompt_tokens=0, completion_tokens=0)
            call = self._record(account, STAND_IN, messages, free, time.monotonic())
            return Answer(text, (call,))
        record: list[ModelCall] = []
        for number, endpoint in enumerate(self._endpoints):
            name, model, has_waited = model or endpoint.name, None, False
            if only not in (None, number):
                continue
            offered = tools if endpoint.takes_tools(name) else ()
            while True:
                started = time.monotonic()
                result = await endpoint.complete(name, messages, offered)
                record.append(self._record(account, name, messages, result, started))
                wait_s = _RETRY_AFTER_S if result.retry_after_s is None else result.retry_after_s
                if offered and result.blames_tools and only is None:
                    # It can still talk, so this is nothing to alert the owner to.
                    record[-1] = record[-1].model_copy(update={"trouble": Trouble.NO_ANSWER})
                    endpoint.refused_tools_at[name], offered = started, ()
                elif result.trouble in _ABOUT_THE_PROMPT and lighter and lighter() != messages:
                    messages = lighter()
                elif result.trouble in (None, *_ABOUT_THE_PROMPT):
                    return Answer(result.text, tuple(record), result.proposal, number)
                elif (
                    result.trouble is Trouble.BUSY
                    and not has_waited
                    and wait_s <= _MAX_RETRY_AFTER_S
                ):
                    has_waited = True
                    await asyncio.sleep(wait_s)
                else:
                    break
        return Answer(None, tuple(record))

    def _record(
        self, account: str, model: str, messages: Messages, result: Completion, started: float
    ) -> ModelCall:
        read, written, cost = result.prompt_tokens, result.completion_tokens, None
        if result.answer is not None:
            # A budget must hold even where the endpoint counts nothing.
            read = sum(map(_tokens_in, messages)) if read is None else read
            written = estimate_tokens(result.answer) if written is None else written
            cached = min(result.cached_tokens or 0, read)
            for kind, count in (("input", read - cached), ("cached", cached), ("output", written)):
                tokens.labels(account, self._role, kind).inc(count)
            if price := self._settings.models.prices.get(model):
                for_cached = price.input if price.cached_input is None else price.cached_input
                cost = (read - cached) * price.input + cached * for_cached + written * price.output
                costs.labels(account, self._role).inc(cost / 1e6)
        calls.labels(self._role, "failed" if result.trouble else "ok").inc()
        took = timedelta(seconds=time.monotonic() - started)
        call_seconds.labels(self._role).observe(took.total_seconds())
        return ModelCall(
            role=self._role,
            model=model,
            at=self._clock.now() - took,
            took_ms=round(took.total_seconds() * 1000),
            messages=tuple(messages),
            answer=result.answer,
            error=result.error,
            trouble=result.trouble,
            prompt_tokens=read,
            cached_tokens=result.cached_tokens,
            completion_tokens=written,
            cost=None if cost is None else cost / 1e6,
        )


@asynccontextmanager
async def on_trial(settings: Settings, role: Role, clock: Clock) -> AsyncIterator[ModelClient]:
    """For a snapshot that a caller of the API made. The stand-in is not worth trying."""
    if settings.models.resolve(role) is None:
        raise BadInput("No model is set. Set one with `yanshi init`.")
    try:
        async with ModelClient(settings, role, clock) as model:
            yield model
    except OverflowError:
        raise BadInput("The snapshot holds a time or a number that is out of range.") from None


class _Endpoint:
    """Posts by itself. Providers differ too much for the `openai` package's types, errors and
    retries, and without those it only adds 16 MiB to the process and half a millisecond to a call.
    """

    def __init__(self, model: Model) -> None:
        self.name = model.model or ""
        self.refused_tools_at: dict[str, float] = {}
        self._model = model
        self._url = httpx2.URL(f"{str(model.base_url).rstrip('/')}/chat/completions")
        self._headers = model.headers
        self._http = http_client(use_proxy=True)

    async def close(self) -> None:
        await self._http.aclose()

    def takes_tools(self, name: str) -> bool:
        refused_at = self.refused_tools_at.get(name)
        return refused_at is None or time.monotonic() - refused_at > _OFFER_TOOLS_AGAIN_S

    async def complete(self, name: str, messages: Messages, tools: Messages) -> Completion:
        body = {**self._model.extra_body, "model": name, "messages": messages}
        if tools:
            body["tools"] = tools
        try:
            # One deadline for the whole call: under load, some send blank lines for many minutes.
            async with asyncio.timeout(self._model.timeout_s):
                response = await self._http.post(
                    self._url, content=to_json(body), headers=self._headers
                )
        except TimeoutError:
            error = f"no answer within {self._model.timeout_s:g} s"
            return Completion(trouble=Trouble.NO_ANSWER, error=error)
        except httpx2.HTTPError:
            return Completion(trouble=Trouble.BUSY, error="the connection failed")
        if not response.is_success:
            return read_failure(
                response.status_code, response.text, _retry_after_s(response.headers)
            )
        return read_completion(response.content, may_call=bool(tools))


def _retry_after_s(headers: httpx2.Headers) -> float | None:
    seconds = headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else None


def _tokens_in(message: dict[str, Any]) -> int:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return estimate_tokens(content)
