"""Asks `yanshi up` to start the services again on new settings."""

import asyncio
import json
import os
from typing import Literal

from pydantic import Field
from pydantic_core import to_json

from yanshi_contracts.common.base import Body
from yanshi_contracts.common.words import Phrase
from yanshi_runtime.errors import BadInput, Outage

# With the underscore, they are not taken for settings.
PORT_VARIABLE = "_YANSHI_UP_PORT"
FILE_VARIABLE = "_YANSHI_UP_FILE"
_TIMEOUT_S = 10
_PRESET_TIMEOUT_S = 300
"""A model is tried before it is written."""


class PresetChoice(Body):
    """A provider or a channel, with what the owner gave for its blanks. It holds no address."""

    kind: Literal["model", "account"]
    name: str
    given: dict[str, str] = Field(repr=False)
    account: str | None = None
    """The account to change. Without one, an account is added."""


def settings_file() -> str | None:
    return os.environ.get(FILE_VARIABLE)


async def ask_to_reload(admin_token: str, preset: PresetChoice | None = None) -> bool:
    """Has any preset written. Returns whether the services are about to start on new settings."""
    if PORT_VARIABLE not in os.environ:
        raise BadInput("console.gateway.not_supervised")
    try:
        async with asyncio.timeout(_PRESET_TIMEOUT_S if preset else _TIMEOUT_S):
            port = int(os.environ[PORT_VARIABLE])
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(admin_token.encode() + (to_json(preset) if preset else b"") + b"\n")
            writer.write_eof()
            answer = json.loads(await reader.read())
            writer.close()
    except (OSError, TimeoutError, ValueError):
        raise Outage("console.gateway.supervisor_down") from None
    if answer["problem"]:
        raise BadInput(Phrase(**answer["problem"]))
    return bool(answer["restarting"])
