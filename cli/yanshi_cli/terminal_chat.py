"""`yanshi chat`: a private chat with the sandbox account, through the same path as any other."""

import sys
import time
from typing import Any

from yanshi_cli.persona_commands import ensure_stored
from yanshi_cli.terminal import show
from yanshi_runtime.api_client import ApiClient
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

_ACCOUNT = f"/accounts/{SANDBOX}"
_CHAT = "terminal"
_FIRST_PERSONA = "laoyou"
_POLL_S = 0.05


def chat(settings: Settings, persona: str | None) -> None:
    client = ApiClient(settings)
    _switch_on(client, persona)
    print("This is the sandbox: nothing reaches WeChat. Ctrl-C leaves.")
    while (text := _next_line()) is not None:
        saying = {"text": text, "sender_name": "朋友"}
        said = client.call("POST", f"{_ACCOUNT}/chats/{_CHAT}/messages", saying)
        _show(_finished_run(client, said["id"]))


def _switch_on(client: ApiClient, persona: str | None) -> None:
    path = f"{_ACCOUNT}/chats/{_CHAT}"
    current = client.call("GET", path)
    change: dict[str, Any] = {"persona": persona or current["persona"] or _FIRST_PERSONA}
    if current["mode"] == "off":
        change |= {"mode": "live", "quiet_ms": 0}
    ensure_stored(client, change["persona"])
    # A 闭嘴 from an earlier visit should not make this one look broken.
    client.call("DELETE", f"{path}/pause")
    client.call("PUT", path, change)


def _next_line() -> str | None:
    try:
        while not (text := input("you> ").strip()):
            pass
    except (EOFError, KeyboardInterrupt):
        print()
        return None
    if not sys.stdin.isatty():
        print(text)
    # A terminal that deletes half a Chinese character leaves bytes that are not text.
    return text.encode(errors="ignore").decode()


def _finished_run(client: ApiClient, message: str) -> Any:
    while True:
        for run in client.items(f"{_ACCOUNT}/runs", chat=_CHAT, message=message):
            if run["outcome"] is not None:
                return client.call("GET", f"{_ACCOUNT}/runs/{run['id']}")
        time.sleep(_POLL_S)


def _show(run: Any) -> None:
    lines = [f"  [{run['verdict']}] {run['reason']}"]
    lines += [f"twin> {send['text']}" for send in run["sends"] if send["state"] == "sent"]
    if run["verdict"] == "reply" and run["outcome"] != "sent":
        lines.append(f"  [{run['outcome']}] {' / '.join(run['draft'])}".rstrip())
    show(*lines)
