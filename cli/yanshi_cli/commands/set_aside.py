from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from
from yanshi_runtime.errors import SetupError

_OUTCOMES = {
    "handled": "handled",
    "queued": "queued, and listed again if it fails again",
    "failed": "failed again",
    "over": "over, since its content is gone or its job has a final outcome",
}


def command(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Without any, all of them.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try them again.")] = False,
    discard: Annotated[bool, typer.Option("--discard", help="Give up those named.")] = False,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """List the events and jobs that failed, or retry them. Exits with 1 if a retry fails."""
    from yanshi_cli.terminal import show_table
    from yanshi_runtime.http.api_client import ApiClient

    if discard and (retry or not ids):
        raise SetupError("cli.commands.discard_needs_ids")
    client = ApiClient(settings_from(config, data, port))
    listed = {item["id"]: item for item in client.items("/set-aside")}
    chosen = list(dict.fromkeys(ids or listed))
    if unknown := [id for id in chosen if id not in listed]:
        raise SetupError("cli.commands.not_set_aside", id=unknown[0])
    if not chosen:
        print("Nothing is set aside.")
    elif discard:
        for id in chosen:
            client.call("DELETE", f"/set-aside/{id}")
            print(f"{id}: discarded")
    elif retry:
        outcomes = []
        for id in chosen:
            outcomes.append(client.call("POST", f"/set-aside/{id}/retry")["outcome"])
            print(f"{id}: {_OUTCOMES[outcomes[-1]]}")
        if "failed" in outcomes:
            raise typer.Exit(1)
    else:
        columns = ("id", "at", "what", "error")
        show_table([columns, *([listed[id][name] for name in columns] for id in chosen)])
