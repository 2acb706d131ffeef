from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The console's address, if not this machine's."),
    ] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Print a link that signs in to the web console, once and within 30 minutes."""
    from yanshi_console.auth.signed_tokens import SignedTokens
    from yanshi_runtime.clock import Clock
    from yanshi_runtime.http.api_client import local_url

    settings = settings_from(config, data, port)
    print(
        SignedTokens(settings.required_admin_token()).link(
            url or local_url(settings), Clock().now()
        )
    )
