import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None) -> None:
    """Check the rules against everything that is stored. Exits with 1 on a violation."""
    from yanshi_cli.inspection.audit import audit
    from yanshi_runtime.http.api_client import ApiClient

    settings = settings_from(config, data, port)
    if not audit(ApiClient(settings), list(settings.accounts)):
        raise typer.Exit(1)
