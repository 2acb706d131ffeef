"""Asks `yanshi up` to start the services again on new settings."""

import asyncio
import json
import os

from yanshi_contracts.common.words import Phrase
from yanshi_runtime.errors import BadInput, Outage

# With the underscore, they are not taken for settings.
PORT_VARIABLE = "_YANSHI_UP_PORT"
FILE_VARIABLE = "_YANSHI_UP_FILE"
_TIMEOUT_S = 10


def settings_file() -> str | None:
    return os.environ.get(FILE_VARIABLE)


async def ask_to_reload(admin_token: str) -> bool:
    """Returns whether the file has changed, so that the services are about to start again."""
    if PORT_VARIABLE not in os.environ:
        raise BadInput("console.gateway.not_supervised")
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            port = int(os.environ[PORT_VARIABLE])
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(admin_token.encode())
            writer.write_eof()
            answer = json.loads(await reader.read())
            writer.close()
    except (OSError, TimeoutError, ValueError):
        raise Outage("console.gateway.supervisor_down") from None
    if answer["problem"]:
        raise BadInput(Phrase(**answer["problem"]))
    return bool(answer["restarting"])
