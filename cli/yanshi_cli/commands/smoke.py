import time

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from
from yanshi_runtime.errors import SetupError

_CHAT = "smoke-test"
_PERSONA = "laoyou"
_LIVE = {"mode": "live", "persona": _PERSONA, "speak": "addressed", "quiet_ms": 0, "max_rounds": 0}
_PATIENCE_S = 120


def command(config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None) -> None:
    """Send one sandbox message through every service, and fail unless it is answered."""
    from yanshi_cli.history.personas import ensure_stored
    from yanshi_cli.sandbox.client import ACCOUNT, say
    from yanshi_runtime.http.api_client import ApiClient

    client, chat = ApiClient(settings_from(config, data, port)), f"{ACCOUNT}/chats/{_CHAT}"
    ensure_stored(client, _PERSONA)
    client.call("PUT", chat, _LIVE)
    try:
        started = time.monotonic()
        run = say(client, _CHAT, "在吗？", _PATIENCE_S)
        took_s = time.monotonic() - started
    finally:
        client.call("PUT", chat, {"mode": "off"})
    if run is None:
        backlogs = client.call("GET", "/audit")["backlogs"]
        raise SetupError("cli.commands.smoke_no_answer", seconds=_PATIENCE_S, backlogs=backlogs)
    if run["outcome"] != "sent":
        raise SetupError(
            "cli.commands.smoke_not_sent",
            run=run["id"],
            outcome=run["outcome"],
            reason=run["reason"],
        )
    # Memory is the one service that a reply can do without.
    client.call("GET", f"{ACCOUNT}/recall", chat=_CHAT, q="在吗")
    print(f"A sandbox message was answered in {took_s:.1f} s.")
