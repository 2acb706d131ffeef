"""`yanshi chat`: a private chat with the sandbox account, through the same path as any other."""

import sys
from typing import Any

from yanshi_cli.history.personas import ensure_stored
from yanshi_cli.sandbox.client import ACCOUNT, say
from yanshi_cli.terminal import show
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.root import Settings

_CHAT = "terminal"
_FIRST_PERSONA = "laoyou"


def chat(settings: Settings, persona: str | None) -> None:
    client = ApiClient(settings)
    _switch_on(client, persona)
    print("This is the sandbox: nothing reaches WeChat. Ctrl-C leaves.")
    while (text := _next_line()) is not None:
        _show(say(client, _CHAT, text))


def _switch_on(client: ApiClient, persona: str | None) -> None:
    path = f"{ACCOUNT}/chats/{_CHAT}"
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


def _show(run: Any) -> None:
    lines = [f"  [{run['verdict']}] {run['reason']}"]
    lines += [f"twin> {send['text']}" for send in run["sends"] if send["state"] == "sent"]
    if run["verdict"] == "reply" and run["outcome"] != "sent":
        lines.append(f"  [{run['outcome']}] {' / '.join(run['draft'])}".rstrip())
    show(*lines)
