"""Calls to an OpenAI-compatible model. A failure is a result, never an exception."""

import asyncio
import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import httpx2
from prometheus_client import Counter

from yanshi_contracts.calls import ModelCall
from yanshi_runtime.clock import Clock
from yanshi_runtime.http_client import http_client
from yanshi_runtime.settings.models import Model, Role
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.stand_in import STAND_IN, stand_in_answer
from yanshi_runtime.text import cut, parse_json

MAX_ANSWER_CHARS = 100_000
_RETRY_AFTER_S = 1.0
_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<think(?:ing)?>", re.IGNORECASE)

calls = Counter("yanshi_model_calls", "Model calls.", ["role", "result"])


@dataclass(frozen=True)
class Answer:
    text: str | None
    """Without reasoning. None if the model gave nothing usable; the last call says why."""
    calls: tuple[ModelCall, ...]

    @property
    def error(self) -> str:
        return self.calls[-1].error or "" if self.calls else "no model is set"


class _Failure(Exception):
    def __init__(self, why: str, *, passing: bool = False, answer: str | None = None) -> None:
        super().__init__(why)
        self.passing = passing
        self.answer = answer


class ModelClient:
    """One role's model. Where there is none, a stand-in serves sandbox accounts."""

    def __init__(self, settings: Settings, role: Role, clock: Clock) -> None:
        self._settings = settings
        self._role = role
        self._clock = clock
        self._model = settings.models.resolve(role)
        if self._model is not None:
            import openai

            key = self._model.api_key
            self._openai = openai.AsyncOpenAI(
                base_url=self._model.base_url,
                api_key=(key and key.get_secret_value()) or "unused",
                max_retries=0,
                timeout=None,
                http_client=http_client(use_proxy=True),
            )

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, *_: object) -> None:
        if self._model is not None:
            await self._openai.close()

    def serves(self, account: str) -> bool:
        known = self._settings.accounts.get(account)
        return self._model is not None or (known is not None and known.endpoint == "sandbox")

    async def ask(self, account: str, messages: Sequence[dict[str, Any]]) -> Answer:
        """A failure that may pass, such as a rate limit, gets one more try."""
        if not self.serves(account):
            return Answer(None, ())
        record: list[ModelCall] = []
        while True:
            at, started = self._clock.now(), time.monotonic()
            failure, result = None, {}
            try:
                result = await self._complete(messages)
                text = without_reasoning(result["answer"])
            except _Failure as error:
                failure, text = error, None
            record.append(
                ModelCall(
                    role=self._role,
                    model=(self._model and self._model.model) or STAND_IN,
                    at=at,
                    took_ms=round((time.monotonic() - started) * 1000),
                    messages=tuple(messages),
                    error=str(failure) if failure else None if text else "the answer was empty",
                    **(result or {"answer": failure and failure.answer}),
                )
            )
            calls.labels(self._role, "ok" if text else "failed").inc()
            if failure is None or not failure.passing or len(record) == 2:
                return Answer(text or None, tuple(record))
            await asyncio.sleep(_RETRY_AFTER_S)

    async def _complete(self, messages: Sequence[dict[str, Any]]) -> dict[str, Any]:
        if self._model is None:
            return {"answer": stand_in_answer(self._role)}
        return _read_completion(await self._post(self._model, messages))

    async def _post(self, model: Model, messages: Sequence[dict[str, Any]]) -> bytes:
        import openai

        body = {"model": model.model, "messages": messages}
        try:
            async with asyncio.timeout(model.timeout_s):
                # The typed `chat.completions` would cost more than the rest of the call.
                response = await self._openai.post(
                    "/chat/completions", cast_to=httpx2.Response, body=body
                )
        except TimeoutError:
            raise _Failure(f"no answer within {model.timeout_s:g} s") from None
        except openai.APIStatusError as error:
            passing = error.status_code == 429 or error.status_code >= 500
            raise _Failure(f"HTTP {error.status_code}", passing=passing) from None
        except openai.APIError:
            raise _Failure("the connection failed", passing=True) from None
        return response.content


def _read_completion(body: bytes) -> dict[str, Any]:
    try:
        completion = parse_json(body)
        choice = completion["choices"][0]
        answer = cut(choice["message"]["content"] + "", MAX_ANSWER_CHARS)
    except Exception:
        raise _Failure("the endpoint's answer was not a chat completion") from None
    if (ending := choice.get("finish_reason")) not in (None, "stop"):
        raise _Failure(f"the answer ended with {json.dumps(ending)[:60]}", answer=answer)
    usage = completion.get("usage")
    tokens = ("prompt_tokens", "completion_tokens") if isinstance(usage, dict) else ()
    return {"answer": answer} | {key: usage[key] for key in tokens if type(usage.get(key)) is int}


def without_reasoning(answer: str) -> str:
    """What follows the last closing tag, up to any tag that opens and never closes."""
    return _THOUGHT_START.split(_THOUGHT_END.split(answer)[-1])[0].strip()
