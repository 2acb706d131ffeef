from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None) -> None:
    """Read the payloads that were kept raw again, as after an upgrade."""
    from yanshi_runtime.http.api_client import ApiClient

    settings = settings_from(config, data, port)
    client, read, left = ApiClient(settings), 0, 0
    for account in settings.accounts:
        cursor: str | None = ""
        while cursor is not None:
            batch = client.call("POST", f"/accounts/{account}/redecode", cursor=cursor)
            read, left, cursor = read + batch["read"], left + batch["left"], batch["next"]
    print(f"Read now: {read}. Still kept raw: {left}.")
