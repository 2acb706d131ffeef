"""The API of a running Yanshi, and its webhooks."""

from yanshi_runtime.api_client import ApiClient, local_url

__all__ = ["Client", "local_url"]


class Client(ApiClient):
    def hook(self, account: str, secret: str, payload: object) -> None:
        self._request("POST", f"/hooks/{account}/{secret}", json=payload)
