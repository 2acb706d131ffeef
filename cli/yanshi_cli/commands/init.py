from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, settings_from


def command(
    provider: Annotated[str | None, typer.Option(metavar="NAME", help="Such as deepseek.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="Not the usual one.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model's name.")] = None,
    vision: Annotated[str | None, typer.Option(metavar="NAME", help="Reads pictures.")] = None,
    speech: Annotated[str | None, typer.Option(metavar="NAME", help="Hears voice.")] = None,
    embedding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Recalls by meaning.")
    ] = None,
    test: Annotated[bool, typer.Option(help="Try the model before writing.")] = True,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Choose a model provider, test it, and write the settings."""
    from yanshi_cli.setup.basics import offer_basics
    from yanshi_cli.setup.providers import set_up

    set_up(
        config,
        provider,
        base_url,
        model,
        optional={"vision": vision, "speech": speech, "embedding": embedding},
        test=test,
    )
    offer_basics(settings_from(config, None, None))
