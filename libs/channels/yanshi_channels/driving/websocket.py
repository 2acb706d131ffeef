"""A websocket that we open."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

from yanshi_channels.driving.base import EndpointError, Unreachable
from yanshi_runtime.http.client import CONNECT_TIMEOUT_S
from yanshi_runtime.http.proxies import proxy_beyond_local_network

_MAX_FRAME_BYTES = 32 * 2**20
_MAX_UNREAD_FRAMES = 4


@asynccontextmanager
async def open_socket(
    url: str, headers: dict[str, str] | None = None
) -> AsyncIterator[ClientConnection]:
    """Opens a websocket. The library's errors are replaced, since they quote the address's key."""
    try:
        async with connect(
            url,
            additional_headers=headers,
            proxy=proxy_beyond_local_network(url),
            compression=None,
            open_timeout=CONNECT_TIMEOUT_S,
            close_timeout=1,
            ping_timeout=120,
            max_size=_MAX_FRAME_BYTES,
            max_queue=_MAX_UNREAD_FRAMES,
        ) as socket:
            yield socket
    except InvalidStatus as error:
        raise EndpointError(
            "channels.driving.socket_refused", status=error.response.status_code
        ) from None
    except (OSError, WebSocketException) as error:
        raise Unreachable("channels.driving.socket_failed", kind=type(error).__name__) from None


def as_text(frame: str | bytes) -> str:
    return frame if isinstance(frame, str) else frame.decode(errors="replace")
