from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    alert: Annotated[bool, typer.Option("--alert", help="Also send a test alert.")] = False,
    bundle: Annotated[
        bool, typer.Option("--bundle", help="Also save a report with no name, word or secret.")
    ] = False,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Check everything that Yanshi depends on, and name the cure for what fails."""
    from yanshi_cli.doctor.examining import examine

    if not examine(settings_from(config, data, port), alert=alert, bundle=bundle):
        raise typer.Exit(1)
