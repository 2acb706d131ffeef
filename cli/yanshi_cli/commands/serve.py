from functools import partial
from typing import Annotated, Literal

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    service: Literal["ingest", "judge", "responder", "memory", "outbox", "console"],
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run one service. It needs nats_url and admin_token."""
    from yanshi_cli.running.process import listen, run_until_stopped
    from yanshi_cli.running.server import serve
    from yanshi_contracts.common.base import Service
    from yanshi_runtime.settings.accounts import check_shared_callbacks
    from yanshi_runtime.telemetry.logs import configure_logs

    settings = settings_from(config, data, port)
    if service == "outbox" and not supervised:
        check_shared_callbacks(settings.accounts)
    configure_logs(settings.log_level)
    with listen(settings.host, settings.port) as listener:
        main = partial(serve, [Service(service)], settings, listener, gather_metrics=supervised)
        run_until_stopped(main, supervised=supervised)
