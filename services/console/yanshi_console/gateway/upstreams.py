"""The five services as the console reaches them: by HTTP, even inside one process."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

import httpx2
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.routing import compile_path
from starlette.types import ASGIApp

from yanshi_console.gateway.hang_detection import HangDetector
from yanshi_console.gateway.streaming import StreamingTransport
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.errors import BadInput, NotFound, Outage, SetupError
from yanshi_runtime.http.api_client import refusal_in
from yanshi_runtime.http.auth import API
from yanshi_runtime.http.client import http_client
from yanshi_runtime.settings.root import Settings

ModelT = TypeVar("ModelT", bound=BaseModel)

OUTCOME_UNKNOWN = "console.gateway.outcome_unknown"
"""The code for a write that may have reached its service, and got no answer."""

_TIMEOUT_S = 60
_PROBE_TIMEOUT_S = 2
_PATHS_TIMEOUT_S = 15
_LONGEST_WORK_S = 24 * 3600
_MAX_ANSWER_BYTES = 256 * 2**20
"""Above the largest media that the settings allow."""
_LIKELIEST = (Service.JUDGE, *STATEFUL_SERVICES)


class Upstreams:
    def __init__(self, settings: Settings, local: Mapping[Service, ASGIApp]) -> None:
        self._authorization = f"Bearer {settings.required_admin_token()}".encode()
        self._clients: dict[Service, httpx2.AsyncClient] = {}
        self._streaming = {
            service: httpx2.AsyncClient(
                transport=StreamingTransport(app), base_url=f"http://{service}"
            )
            for service, app in local.items()
        }
        self._paths: dict[Service, list[tuple[str, re.Pattern[str]]]] = {}
        self._hang_detector = HangDetector(self._probe)
        for service in STATEFUL_SERVICES:
            if service in local:
                transport = httpx2.ASGITransport(local[service])
                client = httpx2.AsyncClient(transport=transport, base_url=f"http://{service}")
            elif service in settings.services:
                client = http_client(max_bytes=_MAX_ANSWER_BYTES, within_s=_LONGEST_WORK_S)
                client.base_url = httpx2.URL(settings.services[service])
            else:
                raise SetupError("console.gateway.no_service_url", service=service)
            self._clients[service] = client

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def call(
        self,
        service: Service,
        method: str,
        url: str,
        body: bytes = b"",
        *,
        authorization: bytes,
        timeout_s: float = _TIMEOUT_S,
    ) -> httpx2.Response:
        try:
            async with self._hang_detector.deadline(service, timeout_s):
                return await self._clients[service].request(
                    method, url, content=body, headers={b"Authorization": authorization}
                )
        except httpx2.InvalidURL:
            raise BadInput("console.gateway.bad_address") from None
        except (httpx2.HTTPError, TimeoutError) as error:
            if method == "GET" or isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Outage("console.gateway.unreachable", service=name_of(service)) from None
            raise Outage(OUTCOME_UNKNOWN, service=name_of(service)) from None

    @asynccontextmanager
    async def stream(
        self,
        service: Service,
        url: str,
        body: bytes | AsyncIterable[bytes],
        headers: dict[bytes, bytes],
    ) -> AsyncIterator[httpx2.Response]:
        """Posts with no deadline, for long work or a model call, which have their own."""
        client = self._streaming.get(service, self._clients[service])
        try:
            async with client.stream("POST", url, content=body, headers=headers) as answer:
                yield answer
        except httpx2.InvalidURL:
            raise BadInput("console.gateway.bad_address") from None
        except httpx2.HTTPError:
            raise Outage("console.gateway.unreachable", service=name_of(service)) from None

    async def ask(self, service: Service, path: str, body: BaseModel, kind: type[ModelT]) -> ModelT:
        headers = {b"Authorization": self._authorization}
        async with self.stream(service, API + path, to_json(body), headers) as response:
            await response.aread()
        if response.is_success:
            return kind.model_validate_json(response.content)
        if response.status_code in (400, 413, 422):
            raise BadInput(cause_of(response))
        raise _cannot_answer(service, response)

    async def get(
        self, service: Service, url: str, *, timeout_s: float = _TIMEOUT_S
    ) -> httpx2.Response:
        response = await self.call(
            service, "GET", url, authorization=self._authorization, timeout_s=timeout_s
        )
        if response.is_success:
            return response
        if response.status_code == httpx2.codes.NOT_FOUND:
            raise NotFound(cause_of(response))
        raise _cannot_answer(service, response)

    async def read(self, service: Service, path: str, kind: type[ModelT]) -> ModelT:
        return kind.model_validate_json((await self.get(service, API + path)).content)

    async def from_each(self, url: str, *, timeout_s: float = _TIMEOUT_S) -> list[httpx2.Response]:
        return await asyncio.gather(
            *(self.get(service, url, timeout_s=timeout_s) for service in STATEFUL_SERVICES)
        )

    async def ready(self) -> None:
        await self.from_each("/readyz", timeout_s=_PROBE_TIMEOUT_S)

    async def owner_of(self, method: str, path: str) -> Service:
        """Returns the service that owns a path. A miss asks each again, in case of an upgrade."""
        if (owner := self._known_owner(method, path)) is not None:
            return owner
        # Asking a service in this process builds its API, so only as many as needed are asked.
        for service in sorted(self._streaming.keys() - self._paths.keys(), key=_LIKELIEST.index):
            await self._learn_paths(service)
            if (owner := self._known_owner(method, path)) is not None:
                return owner
        # A service that hangs must delay no other.
        asking = [asyncio.create_task(self._learn_paths(each)) for each in STATEFUL_SERVICES]
        failure: Exception = NotFound("console.gateway.no_call", method=method, path=path, api=API)
        try:
            for answer in asyncio.as_completed(asking):
                failure = await answer or failure
                if (owner := self._known_owner(method, path)) is not None:
                    return owner
        finally:
            for task in asking:
                task.cancel()
        raise failure

    async def _probe(self, service: Service) -> None:
        # A dead service fails the call itself, and one in this process cannot hang alone.
        if service not in self._streaming:
            with suppress(httpx2.HTTPError):
                await self._clients[service].get("/healthz")

    def _known_owner(self, method: str, path: str) -> Service | None:
        for service, paths in self._paths.items():
            if any(method == known and pattern.match(path) for known, pattern in paths):
                return service
        return None

    async def _learn_paths(self, service: Service) -> Exception | None:
        try:
            response = await self.get(service, f"{API}/paths", timeout_s=_PATHS_TIMEOUT_S)
        except (Outage, NotFound) as error:
            return error
        self._paths[service] = [(method, compile_path(path)[0]) for method, path in response.json()]
        return None


def name_of(service: Service) -> Phrase:
    return phrase(f"console.gateway.service.{service}")


def cause_of(response: httpx2.Response) -> Phrase:
    return refusal_in(response.status_code, response.content)


def _cannot_answer(service: Service, response: httpx2.Response) -> Outage:
    cause = cause_of(response)
    return Outage("console.gateway.cannot_answer", service=name_of(service), cause=cause)
