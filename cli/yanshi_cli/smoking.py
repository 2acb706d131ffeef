"""`yanshi smoke`, which is also what `helm test` runs."""

import time
from typing import Any

from yanshi_cli.persona_commands import ensure_stored
from yanshi_runtime.api_client import ApiClient
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

_ACCOUNT = f"/accounts/{SANDBOX}"
_CHAT = "smoke-test"
_PERSONA = "laoyou"
_LIVE = {"mode": "live", "persona": _PERSONA, "speak": "addressed", "quiet_ms": 0, "max_rounds": 0}
_PATIENCE_S = 120


def send_through(settings: Settings) -> str:
    client, chat = ApiClient(settings), f"{_ACCOUNT}/chats/{_CHAT}"
    ensure_stored(client, _PERSONA)
    client.call("PUT", chat, _LIVE)
    try:
        started = time.monotonic()
        message = client.call("POST", f"{chat}/messages", {"text": "在吗？"})["id"]
        run = _finished_run(client, message)
        took_s = time.monotonic() - started
    finally:
        client.call("PUT", chat, {"mode": "off"})
    if run["outcome"] != "sent":
        raise SetupError(f"The run {run['id']} ended as {run['outcome']}. {run['reason']}")
    # Memory is the one service that a reply can do without.
    client.call("GET", f"{_ACCOUNT}/recall", chat=_CHAT, q="在吗")
    return f"A sandbox message was answered in {took_s:.1f} s."


def _finished_run(client: ApiClient, message: str) -> Any:
    deadline = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline:
        for run in client.items(f"{_ACCOUNT}/runs", chat=_CHAT, message=message):
            if run["outcome"] is not None:
                return run
        time.sleep(0.1)
    backlogs = client.call("GET", "/audit")["backlogs"]
    raise SetupError(f"No answer came within {_PATIENCE_S} s. Work is waiting in {backlogs}.")
