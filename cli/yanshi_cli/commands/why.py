from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    run: Annotated[str | None, typer.Argument(help="Without it, the latest are listed.")] = None,
    chat: Annotated[str | None, typer.Option(help="Only this chat, by name or id.")] = None,
    prompts: Annotated[bool, typer.Option("--prompts", help="Show each model call too.")] = False,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Tell what a run saw, recalled, decided and sent."""
    from yanshi_cli.inspection.runs import why

    why(settings_from(config, data, port), run, chat, prompts=prompts)
