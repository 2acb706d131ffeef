from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    account: Annotated[str, typer.Argument(metavar="ACCOUNT")],
    again: Annotated[
        bool, typer.Option("--again", help="Log out first, if it is online but nothing works.")
    ] = False,
    callback: Annotated[
        bool, typer.Option("--callback", help="Only register public_url with GeWe.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Only lift a stop for signs of risk control.")
    ] = False,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Log an account in with a QR code, or pair a bot with its owner."""
    from yanshi_cli.setup.login import Login

    settings = settings_from(config, data, port)
    login = Login(settings, account)
    if resume:
        login.resume()
    elif callback:
        login.register_callback()
    elif login.is_bot:
        from yanshi_cli.setup.pairing import pair

        pair(config, settings, account)
    else:
        login.run(again=again)
