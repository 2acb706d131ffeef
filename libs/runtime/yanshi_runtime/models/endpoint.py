"""One model at one address: a single call of each kind, under one deadline."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import httpx2

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.common.words import phrase
from yanshi_runtime.http.client import MAX_ANSWER_BYTES, AnswerTooLarge
from yanshi_runtime.models.completions import (
    Completion,
    read_completion,
    read_embeddings,
    read_failure,
    read_transcript,
)
from yanshi_runtime.settings.models import Model

if TYPE_CHECKING:
    from yanshi_runtime.models.openai_client import OpenAiClient, Recording

Messages = Sequence[dict[str, Any]]

_OFFER_TOOLS_AGAIN_S = 600


class ModelEndpoint:
    def __init__(self, model: Model) -> None:
        self.name = model.model or ""
        self._model = model
        self._client: OpenAiClient | None = None
        self._opening = asyncio.Lock()
        self._refused_tools_at: dict[str, float] = {}
        self._gave_up_reasoning_at: dict[str, float] = {}

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()

    def takes_tools(self, name: str) -> bool:
        refused_at = self._refused_tools_at.get(name)
        return refused_at is None or time.monotonic() - refused_at > _OFFER_TOOLS_AGAIN_S

    def adapt_to_refusal(self, name: str, refusal: Completion, asked_at: float) -> None:
        """Gives up reasoning if the provider asks for that, and otherwise the tools for a while."""
        was_reasoning = asked_at <= self._gave_up_reasoning_at.get(name, asked_at)
        if refusal.blames_reasoning and was_reasoning:
            self._gave_up_reasoning_at.setdefault(name, time.monotonic())
        else:
            self._refused_tools_at[name] = time.monotonic()

    async def complete(self, name: str, messages: Messages, tools: Messages) -> Completion:
        body: dict[str, Any] = {"model": name, "messages": messages}
        if tools:
            body["tools"] = tools
            if name in self._gave_up_reasoning_at:
                body["reasoning_effort"] = "none"
        read = partial(read_completion, may_call=bool(tools))
        result = await self._call("/chat/completions", body, read)
        if result.blames_reasoning and "reasoning_effort" in body:
            # The field was added for the tools' sake, so a call without them may still pass.
            return replace(result, blames_tools=True)
        return result

    async def embed(self, texts: Sequence[str], timeout_s: float | None) -> Completion:
        body = {"model": self.name, "input": texts, "encoding_format": "float"}
        read = partial(read_embeddings, texts=texts)
        return await self._call("/embeddings", body, read, timeout_s=timeout_s)

    async def transcribe(self, recording: "Recording") -> Completion:
        body = {"model": self.name}
        return await self._call("/audio/transcriptions", body, read_transcript, recording)

    async def _call(
        self,
        path: str,
        body: dict[str, Any],
        read: Callable[[bytes], Completion],
        recording: "Recording | None" = None,
        *,
        timeout_s: float | None = None,
    ) -> Completion:
        timeout_s = timeout_s or self._model.timeout_s
        try:
            client = self._client or await self._open()
            # One deadline for the whole call: under load, some send blank lines for many minutes.
            async with asyncio.timeout(timeout_s):
                response = await client.call(path, self._model.extra_body | body, recording)
        except TimeoutError:
            return Completion(
                trouble=ModelFailure.NO_ANSWER,
                error=phrase("runtime.models.timed_out", seconds=timeout_s),
            )
        except AnswerTooLarge:
            error = phrase("runtime.models.too_large", mib=MAX_ANSWER_BYTES // 2**20)
            return Completion(trouble=ModelFailure.NO_ANSWER, error=error)
        except (UnicodeError, httpx2.InvalidURL):
            error = phrase("runtime.models.unsendable")
            return Completion(trouble=ModelFailure.BAD_SETTINGS, error=error)
        except httpx2.HTTPError:
            return Completion(
                trouble=ModelFailure.BUSY, error=phrase("runtime.models.no_connection")
            )
        if response.is_success:
            return read(response.content)
        seconds = response.headers.get("retry-after", "")
        wait_s = float(seconds) if seconds.isdecimal() else None
        return read_failure(response.status_code, response.content, wait_s)

    async def _open(self) -> "OpenAiClient":
        async with self._opening:
            self._client = self._client or await asyncio.to_thread(_load_client, self._model)
            return self._client


def _load_client(model: Model) -> "OpenAiClient":
    from yanshi_runtime.models.openai_client import OpenAiClient

    return OpenAiClient(model)
