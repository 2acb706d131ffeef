from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from

_TOKEN_VARIABLE = "MCP_YANSHI_TOKEN"


def command(
    setup: Annotated[
        bool, typer.Option("--setup", help="Print what to put in an MCP client's settings.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option(help=f"A running Yanshi. The token is then taken from {_TOKEN_VARIABLE}."),
    ] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Let an MCP client read the inbox and the chats that are on. It can change nothing."""
    from yanshi_cli.inspection import mcp_server

    if url:
        access = mcp_server.access_from_environment(url, _TOKEN_VARIABLE)
    else:
        access = mcp_server.access_from(settings_from(config, data, port))
    if setup:
        typer.echo(mcp_server.client_settings(access, _TOKEN_VARIABLE))
    else:
        mcp_server.serve(access)
