from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    account: Annotated[str | None, typer.Option(metavar="NAME", help="Not every account.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Tell the twin the basics of your life, and who may hear them."""
    from yanshi_cli.setup.basics import ask_for_basics

    ask_for_basics(settings_from(config, data, port), account)
