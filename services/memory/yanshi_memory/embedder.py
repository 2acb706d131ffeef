"""Calls to an OpenAI-compatible embeddings endpoint."""

import asyncio
import math
from collections.abc import Sequence

import httpx2
from pydantic_core import from_json

from yanshi_runtime.errors import Outage
from yanshi_runtime.http_client import http_client
from yanshi_runtime.settings.models import Model

TEXTS_A_CALL = 10
"""The most that every known provider takes."""
MAX_TEXT_CHARS = 480
"""Small models refuse more than 512 tokens, and a Chinese character is about one."""
_REFUSALS = (400, 413, 422)


class _Refused(Outage):
    pass


class Embedder:
    def __init__(self, model: Model) -> None:
        self.name = model.model or ""
        self.size = 0
        """That of the last vector that it gave."""
        self._model = model
        self._http = http_client(use_proxy=True)

    async def close(self) -> None:
        await self._http.aclose()

    async def embed_query(self, text: str, *, timeout_s: float) -> list[float]:
        return (await self._call([text[-MAX_TEXT_CHARS:]], timeout_s))[0]

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A text that the endpoint refuses gets an empty vector, so that it blocks no other."""
        try:
            return await self._call([t[:MAX_TEXT_CHARS] for t in texts], self._model.timeout_s)
        except _Refused:
            if len(texts) > 1:
                return [(await self.embed([text]))[0] for text in texts]
        # Refusing this too means that the settings or the bill are at fault, and not the text.
        await self._call(["hello"], self._model.timeout_s)
        return [[]]

    async def _call(self, texts: list[str], timeout_s: float) -> list[list[float]]:
        body = {"model": self.name, "input": texts, "encoding_format": "float"}
        try:
            async with asyncio.timeout(timeout_s):
                response = await self._http.post(
                    f"{str(self._model.base_url).rstrip('/')}/embeddings",
                    headers=self._model.headers,
                    json=self._model.extra_body | body,
                )
        except (TimeoutError, httpx2.HTTPError):
            raise Outage("The embedding model did not answer.") from None
        if response.status_code != 200:
            kind = _Refused if response.status_code in _REFUSALS else Outage
            raise kind(f"The embedding model answered HTTP {response.status_code}.")
        vectors = _read_vectors(response.content)
        if len(vectors) != len(texts) or len({len(vector) for vector in vectors} - {0}) != 1:
            raise Outage("The embedding model's answer was not one vector for each text.")
        self.size = max(map(len, vectors))
        return vectors


def _read_vectors(body: bytes) -> list[list[float]]:
    try:
        data = sorted(from_json(body)["data"], key=lambda each: each.get("index") or 0)
        vectors = [list(map(float, each["embedding"])) for each in data]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
    return vectors if all(math.isfinite(sum(vector)) for vector in vectors) else []
