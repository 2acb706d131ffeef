from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    persona: Annotated[
        str | None, typer.Option(metavar="NAME", help="Talk to this persona.")
    ] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Chat with the twin in the sandbox, and see each verdict."""
    from yanshi_cli.sandbox.terminal_chat import chat

    chat(settings_from(config, data, port), persona)
