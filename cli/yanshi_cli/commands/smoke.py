from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None) -> None:
    """Send one sandbox message through every service, and fail unless it is answered."""
    from yanshi_cli.sandbox.smoke_test import send_through

    print(send_through(settings_from(config, data, port)))
