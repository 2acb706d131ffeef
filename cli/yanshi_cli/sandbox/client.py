"""Speaking into the sandbox account, as `yanshi chat` and `yanshi smoke` do."""

import math
import time
from typing import Any

from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.accounts import SANDBOX

ACCOUNT = f"/accounts/{SANDBOX}"

_POLL_S = 0.05


def say(client: ApiClient, chat: str, text: str, patience_s: float = math.inf) -> Any:
    """Returns the run that came of it, or None if that did not end in time."""
    saying = {"text": text, "sender_name": "朋友"}
    message = client.call("POST", f"{ACCOUNT}/chats/{chat}/messages", saying)["id"]
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline:
        for run in client.items(f"{ACCOUNT}/runs", chat=chat, message=message):
            if run["outcome"] is not None:
                return client.call("GET", f"{ACCOUNT}/runs/{run['id']}")
        time.sleep(_POLL_S)
    return None
