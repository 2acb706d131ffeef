import time
from pathlib import Path
from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    target: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="The ZIP to write, or a folder to put it in.")
    ] = Path(),
    keep: Annotated[
        int | None,
        typer.Option("--keep", min=1, metavar="N", help="Then keep the folder's newest N backups."),
    ] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Save everything in one file. Yanshi may go on running."""
    from yanshi_cli.backups.backup import DATED_NAME, keep_newest, make_backup

    file = target / time.strftime(DATED_NAME) if target.is_dir() else target
    make_backup(settings_from(config, data, port), file)
    print(f"Saved {file} ({file.stat().st_size / 2**20:.1f} MiB). It holds all but the settings.")
    if keep is not None:
        keep_newest(file.parent, keep)
