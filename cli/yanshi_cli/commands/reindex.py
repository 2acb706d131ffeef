import time

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from

POLL_S = 1


def command(config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None) -> None:
    """Rebuild the recall index from SQL. Yanshi keeps answering meanwhile."""
    from yanshi_runtime.http.api_client import ApiClient

    client = ApiClient(settings_from(config, data, port))
    waiting = client.call("POST", "/reindex")["waiting"]
    print("Rebuilding. It goes on in the background if you stop this command.", flush=True)
    while waiting:
        time.sleep(POLL_S)
        before, waiting = waiting, client.call("GET", "/reindex")["waiting"]
        if 0 < waiting < before:
            print(f"{waiting:,} to go", flush=True)
    print("The index is rebuilt.")
