from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    off: Annotated[bool, typer.Option("--off", help="Let it speak again.")] = False,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Stop the twin speaking, everywhere and at once."""
    from yanshi_runtime.http.api_client import ApiClient

    ApiClient(settings_from(config, data, port)).call("PUT", "/pause", {"paused": not off})
    print("The pause is over." if off else "Everything is paused. `yanshi pause --off` ends that.")
