import time
from pathlib import Path
from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    target: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="The ZIP to write, or a folder to put it in.")
    ] = Path(),
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Save everything in one file. Yanshi may go on running."""
    from yanshi_cli.backups.making import make_backup

    file = target / time.strftime("yanshi-%Y%m%d-%H%M%S.zip") if target.is_dir() else target
    make_backup(settings_from(config, data, port), file)
    print(f"Saved {file} ({file.stat().st_size / 2**20:.1f} MiB). It holds all but the settings.")
