"""The options that point a command at one Yanshi."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yanshi_runtime.errors import SetupError

if TYPE_CHECKING:
    from yanshi_runtime.settings.root import Settings

DEFAULT_CONFIG = Path("yanshi.toml")

Config = Annotated[Path, typer.Option("--config", metavar="FILE", help="The settings file.")]
Data = Annotated[Path | None, typer.Option("--data", metavar="DIR", help="The data folder.")]
Port = Annotated[int | None, typer.Option("--port", min=1, max=65535, help="The HTTP port.")]


def settings_from(config: Path, data: Path | None, port: int | None) -> "Settings":
    from yanshi_runtime.settings.loading import load_settings

    if config != DEFAULT_CONFIG and not config.exists():
        raise SetupError("cli.no_settings_file", file=config)
    return load_settings(config, data_dir=data, port=port)
