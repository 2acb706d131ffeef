"""The HTTP client for all outbound calls. It never retries, and never follows a redirect."""

import httpx2

CONNECT_TIMEOUT_S = 5


def http_client(*, use_proxy: bool = False) -> httpx2.AsyncClient:
    """Callers bound their own concurrency, and put one deadline around a whole call."""
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
        # Short, so that a request rarely meets a connection that the server is just closing.
        limits=httpx2.Limits(
            max_connections=None, max_keepalive_connections=64, keepalive_expiry=2
        ),
        trust_env=use_proxy,
    )
