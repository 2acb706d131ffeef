import time
from pathlib import Path
from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Made by `yanshi backup`.")],
    discard: Annotated[
        bool, typer.Option("--discard", help="Do not save the present data first.")
    ] = False,
    pause: Annotated[bool, typer.Option(help="Come back with everything paused.")] = True,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Replace all data with a backup. Stop Yanshi first."""
    from yanshi_cli.backups.restore import restore_backup

    replaced = file.with_name(time.strftime("yanshi-%Y%m%d-%H%M%S-replaced.zip"))
    settings = settings_from(config, data, port)
    if restore_backup(settings, file, save_replaced_to=None if discard else replaced, paused=pause):
        print(f"The data that it replaced is in {replaced}.")
    print(f"Restored {file}. Start Yanshi again: it answers nothing that was said before now.")
    if pause:
        print(
            "It comes back paused, since each chat has the mode that it had in the backup. "
            "Check the modes, then run `yanshi pause --off`."
        )
