"""A blocking client of a running Yanshi's API, for a command or a child process."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from yanshi_contracts.common.base import Problem, Service
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_ANSWER_BYTES = 256 * 2**20


def local_url(settings: Settings) -> str:
    """Returns the address at which this machine reaches its own listener."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"


def console_url(settings: Settings) -> str:
    return settings.services.get(Service.CONSOLE, local_url(settings)).rstrip("/")


def refusal_in(status: int, body: bytes) -> Phrase:
    """Returns the cause that an error answer gives, with its code, or else the bare status."""
    try:
        return Problem.model_validate_json(body).phrase
    except ValidationError:
        return phrase("runtime.http.bare_status", status=status)


class TokenClient:
    """Calls paths below `/api/v1`. A failure is a `SetupError` that keeps the service's code."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url
        headers = {
            b"Authorization": f"Bearer {token}".encode(),
            b"Accept-Encoding": b"identity",
        }
        self._http = httpx2.Client(
            headers=headers, timeout=httpx2.Timeout(900, connect=10), trust_env=False
        )

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        return self._request(method, path, json=body, params=params)

    def ask(self, path: str, body: BaseModel, kind: type[ModelT]) -> ModelT:
        """Posts work that waits for a model, whose own deadline bounds the wait."""
        answer = self._request("POST", path, json=body.model_dump(mode="json"), timeout=None)
        return kind.model_validate(answer)

    def items(self, path: str, **params: Any) -> Iterator[dict[str, Any]]:
        """Yields the items of every page."""
        cursor: str | None = ""
        while cursor is not None:
            page = self.call("GET", path, limit=1000, cursor=cursor, **params)
            yield from page["items"]
            cursor = page["next"]

    def _request(self, method: str, path: str, **options: Any) -> Any:
        try:
            with self._http.stream(method, f"{self._url}/api/v1{path}", **options) as response:
                body = self._read(response)
        except httpx2.HTTPError:
            raise SetupError("runtime.http.not_running", url=self._url) from None
        if response.status_code == httpx2.codes.UNAUTHORIZED:
            raise SetupError("runtime.http.other_token", url=self._url)
        if not response.is_success:
            raise SetupError(refusal_in(response.status_code, body))
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise SetupError("runtime.http.not_yanshi", url=self._url) from None

    def _read(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > MAX_ANSWER_BYTES:
                mib = MAX_ANSWER_BYTES // 2**20
                raise SetupError("runtime.http.answer_too_large", url=self._url, mib=mib)
        return bytes(body)


class ApiClient(TokenClient):
    """A client of the Yanshi that the settings describe, with its admin token."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(console_url(settings), settings.required_admin_token())
