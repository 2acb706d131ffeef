from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port


def command(
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
    split: Annotated[bool, typer.Option("--split", help="A process for each service.")] = False,
) -> None:
    """Run everything in the foreground."""
    from yanshi_cli.running.up import run_everything

    run_everything(config, data, port, split=split)
