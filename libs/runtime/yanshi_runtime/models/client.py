"""Every call to a model, of any kind, with its retry, fallback and metering.

A failure is a result, never an exception.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self

from prometheus_client import Counter, Histogram

from yanshi_contracts.common.model_calls import ModelCall, ModelFailure
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import BadInput
from yanshi_runtime.models.completions import Completion
from yanshi_runtime.models.endpoint import Messages, ModelEndpoint
from yanshi_runtime.models.stand_in import STAND_IN, stand_in_answer
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_runtime.settings.models import Model, Role
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero

_RETRY_AFTER_S = 1.0
_MAX_RETRY_AFTER_S = 10.0
_ABOUT_THE_PROMPT = (ModelFailure.FILTERED, ModelFailure.TOO_LONG)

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
    vectors: Sequence[list[float]] = ()
    """In place of text, the embedding of each text."""

    @property
    def error(self) -> str:
        return str(self.error_phrase or "")

    @property
    def error_phrase(self) -> Phrase | None:
        return self.calls[-1].error_phrase if self.calls else phrase("runtime.models.unset")

    @property
    def trouble(self) -> ModelFailure | None:
        return self.calls[-1].trouble if self.calls else ModelFailure.BAD_SETTINGS


class ModelClient:
    """One role's model. Where there is none, a stand-in serves sandbox accounts."""

    def __init__(
        self, settings: Settings, role: Role, clock: Clock, *, instead: Model | None = None
    ) -> None:
        """Opens the role's endpoints, or those of `instead` if it is given."""
        self._settings = settings
        self._role = role
        self._clock = clock
        model = instead or settings.models.resolve(role)
        self._endpoints = [ModelEndpoint(each) for each in model.with_fallbacks()] if model else []
        self.name = self._endpoints[0].name if self._endpoints else STAND_IN
        from_zero(calls, [role], ["ok", "failed"])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for endpoint in self._endpoints:
            await endpoint.close()

    def serves(self, account: str) -> bool:
        known = self._settings.accounts.get(account)
        return bool(self._endpoints) or (known is not None and known.channel.is_sandbox)

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        shorter_prompt: Callable[[], Messages] | None = None,
        tools: Messages = (),
        only: int | None = None,
    ) -> Answer:
        """Returns the model's answer to the messages. `model` names another at the same endpoint.

        A busy provider gets one more try, and then the fallback does. A prompt that was filtered
        or too long is never sent again: `shorter_prompt` gives one with less history to send. A
        talk with tools goes on at `only` the endpoint that began it.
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
            name = model if model and number == 0 else endpoint.name
            has_waited = False
            if only not in (None, number):
                continue
            while True:
                offered = tools if only is not None or endpoint.takes_tools(name) else ()
                started = time.monotonic()
                result = await endpoint.complete(name, messages, offered)
                if offered and result.blames_tools:
                    error = phrase("runtime.models.no_tools", status=result.status)
                    result = replace(result, trouble=ModelFailure.NO_TOOLS, error=error)
                call = self._record(account, name, messages, result, started)
                if tools and not offered:
                    call = call.model_copy(update={"without_tools": True})
                record.append(call)
                if result.trouble is ModelFailure.NO_TOOLS and only is None:
                    endpoint.adapt_to_refusal(name, result, started)
                elif (
                    result.trouble in _ABOUT_THE_PROMPT
                    and shorter_prompt
                    and shorter_prompt() != messages
                ):
                    messages = shorter_prompt()
                elif result.trouble in (None, *_ABOUT_THE_PROMPT):
                    return Answer(result.text, tuple(record), result.proposal, number)
                elif not has_waited and (wait_s := _wait_before_retry(result)) is not None:
                    has_waited = True
                    await asyncio.sleep(wait_s)
                else:
                    break
        return Answer(None, tuple(record))

    async def embed(
        self, account: str, texts: Sequence[str], *, timeout_s: float | None = None
    ) -> Answer:
        """Returns each text's vector. No fallback is asked: two models' vectors do not compare."""
        endpoint, started = self._endpoints[0], time.monotonic()
        result = await endpoint.embed(texts, timeout_s)
        call = self._record(account, endpoint.name, (), result, started)
        return Answer(None, (call,), vectors=result.vectors)

    async def transcribe(self, account: str, file_name: str, recording: bytes) -> Answer:
        record: list[ModelCall] = []
        for endpoint in self._endpoints:
            started = time.monotonic()
            result = await endpoint.transcribe((file_name, recording))
            record.append(self._record(account, endpoint.name, (), result, started))
            if result.trouble is None:
                return Answer(result.text, tuple(record))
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
            error=str(result.error) if result.error else None,
            error_phrase=result.error,
            trouble=result.trouble,
            status=result.status,
            has_reasoned=result.has_reasoned,
            prompt_tokens=read,
            cached_tokens=result.cached_tokens,
            completion_tokens=written,
            cost=None if cost is None else cost / 1e6,
        )


@asynccontextmanager
async def dry_run_client(
    settings: Settings, role: Role, clock: Clock
) -> AsyncIterator[ModelClient]:
    """Yields a real model's client for a trial through the API, or raises `BadInput`."""
    if settings.models.resolve(role) is None:
        raise BadInput("runtime.models.no_model")
    try:
        async with ModelClient(settings, role, clock) as model:
            yield model
    except OverflowError:
        raise BadInput("runtime.models.out_of_range") from None


def _wait_before_retry(result: Completion) -> float | None:
    """Returns the seconds to wait, or None where another try is not worth it."""
    wait_s = _RETRY_AFTER_S if result.retry_after_s is None else result.retry_after_s
    return wait_s if result.trouble is ModelFailure.BUSY and wait_s <= _MAX_RETRY_AFTER_S else None


def _tokens_in(message: dict[str, Any]) -> int:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return estimate_tokens(content)
