"""The API of a running Yanshi, for a command or a child process. It blocks."""

from collections.abc import Iterator
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel

from yanshi_contracts.common.base import Service
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings

ModelT = TypeVar("ModelT", bound=BaseModel)


def local_url(settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"


class ApiClient:
    """A failure is a `SetupError`, which is shown as one line."""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.services.get(Service.CONSOLE, local_url(settings)).rstrip("/")
        headers = {b"Authorization": f"Bearer {settings.required_admin_token()}".encode()}
        self._http = httpx2.Client(
            headers=headers, timeout=httpx2.Timeout(900, connect=10), trust_env=False
        )

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        """`path` is below `/api/v1`."""
        return self._request(method, f"/api/v1{path}", json=body, params=params).json()

    def ask(self, path: str, body: BaseModel, kind: type[ModelT]) -> ModelT:
        """A POST that waits for a model, whose own deadline bounds it."""
        given = body.model_dump(mode="json")
        answer = self._request("POST", f"/api/v1{path}", json=given, timeout=None)
        return kind.model_validate_json(answer.content)

    def items(self, path: str, **params: Any) -> Iterator[dict[str, Any]]:
        cursor: str | None = ""
        while cursor is not None:
            page = self.call("GET", path, limit=1000, cursor=cursor, **params)
            yield from page["items"]
            cursor = page["next"]

    def _request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, self._url + path, **options)
        except httpx2.HTTPError:
            raise SetupError(
                f"No Yanshi answers at {self._url}. Start it with `yanshi up`, or check --port "
                "and services.console."
            ) from None
        if response.is_success:
            return response
        if response.status_code == httpx2.codes.UNAUTHORIZED:
            raise SetupError(f"The Yanshi at {self._url} has another admin_token. Check --config.")
        is_json = response.headers.get("content-type") == "application/json"
        detail = response.json().get("detail") if is_json else None
        raise SetupError(detail or f"{self._url} answered HTTP {response.status_code}.")
