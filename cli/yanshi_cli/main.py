"""The `yanshi` command. It imports little, so that `--help` is quick."""

import gc
import importlib
import pkgutil
import sys

import typer

from yanshi_cli import commands
from yanshi_runtime.errors import SetupError

SETUP_FAILED = 78
"""EX_CONFIG: starting again will not help."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Yanshi (偃师): a self-hosted twin for a WeChat account.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}").command
        name = found.name.rstrip("_").replace("_", "-")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # Most of what imports make lives for good, and the default has it walked again and again.
    gc.set_threshold(500_000)
    try:
        build_app()(prog_name="yanshi")
    except SetupError as error:
        print(f"yanshi: {error}", file=sys.stderr)
        sys.exit(SETUP_FAILED)
