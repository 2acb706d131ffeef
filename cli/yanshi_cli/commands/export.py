from pathlib import Path
from typing import Annotated, Literal

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Without it, standard output.")
    ] = None,
    account: Annotated[str | None, typer.Option(metavar="NAME", help="Only this account.")] = None,
    chat: Annotated[str | None, typer.Option(help="Only this chat, by name or id.")] = None,
    format: Annotated[
        Literal["jsonl", "csv"] | None, typer.Option(help="By default, as FILE is named.")
    ] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Write the archive as JSON Lines or CSV."""
    from yanshi_cli.inspection.export import export

    as_csv = format == "csv" if format else bool(file and file.suffix.lower() == ".csv")
    export(settings_from(config, data, port), file, account, chat, as_csv=as_csv)
