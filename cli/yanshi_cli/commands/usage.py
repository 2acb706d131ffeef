from typing import Annotated, Any

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from

_COUNTS = ("calls", "prompt_tokens", "cached_tokens", "completion_tokens", "cost")


def command(
    day: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Not today.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Show a day's tokens and cost, by chat and role."""
    from yanshi_cli.terminal import show_table
    from yanshi_runtime.http.api_client import ApiClient

    settings = settings_from(config, data, port)
    client, when = ApiClient(settings), {"day": day} if day else {}
    rows: list[list[Any]] = [
        [f"{account}/{each['chat']}", each["role"], *(round(each[name], 4) for name in _COUNTS)]
        for account in settings.accounts
        for each in client.items(f"/accounts/{account}/usage", **when)
    ]
    totals = (round(sum(row[2 + n] for row in rows), 4) for n in range(len(_COUNTS)))
    show_table([("chat", "role", *_COUNTS), *rows, ("all", "", *totals)])
