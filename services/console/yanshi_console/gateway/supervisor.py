"""The line from the console to `yanshi up`, which can start the services again on new settings."""

import asyncio
import json
import os

from yanshi_runtime.errors import BadInput, Outage

# With the underscore, they are not taken for settings.
PORT_VARIABLE = "_YANSHI_UP_PORT"
FILE_VARIABLE = "_YANSHI_UP_FILE"
_TIMEOUT_S = 10


def settings_file() -> str | None:
    return os.environ.get(FILE_VARIABLE)


async def ask_to_reload(admin_token: str) -> bool:
    """True if the file has changed, and the services are about to start again."""
    if PORT_VARIABLE not in os.environ:
        raise BadInput("`yanshi up` does not run these services. Restart them as you started them.")
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            port = int(os.environ[PORT_VARIABLE])
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(admin_token.encode())
            writer.write_eof()
            answer = json.loads(await reader.read())
            writer.close()
    except (OSError, TimeoutError, ValueError):
        raise Outage("`yanshi up` does not answer.") from None
    if answer["problem"]:
        raise BadInput(answer["problem"])
    return bool(answer["restarting"])
