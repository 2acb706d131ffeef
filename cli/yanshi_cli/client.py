"""The API of a running Yanshi, for the commands that use it."""

from collections.abc import Iterator
from typing import Any

import httpx2

from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings


def local_url(settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"


class Client:
    """A failure is a `SetupError`, which the command line prints as one line."""

    def __init__(self, settings: Settings) -> None:
        self._url = local_url(settings)
        headers = {b"Authorization": f"Bearer {settings.required_admin_token()}".encode()}
        self._http = httpx2.Client(headers=headers, timeout=120, trust_env=False)

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        """`path` is below `/api/v1`."""
        return self._request(method, f"/api/v1{path}", json=body, params=params).json()

    def hook(self, account: str, secret: str, payload: object) -> None:
        self._request("POST", f"/hooks/{account}/{secret}", json=payload)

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
                f"No Yanshi answers at {self._url}. Start it with `yanshi up`, or check --port."
            ) from None
        if response.is_success:
            return response
        if response.status_code == httpx2.codes.UNAUTHORIZED:
            raise SetupError(f"The Yanshi at {self._url} has another admin_token. Check --config.")
        is_json = response.headers.get("content-type") == "application/json"
        detail = response.json().get("detail") if is_json else None
        raise SetupError(detail or f"{self._url} answered HTTP {response.status_code}.")
