"""The sandbox reaches nobody. Its sends are read back through the API."""

import secrets

from yanshi_channels.driving.base import Driver, Outgoing
from yanshi_channels.driving.result import Result, Sent
from yanshi_contracts.ingest.messages import Kind


class SandboxDriver(Driver):
    kinds = frozenset({Kind.STICKER, Kind.IMAGE, Kind.FILE})
    can_quote = True

    async def send(self, outgoing: Outgoing) -> Result:
        return Sent(secrets.token_hex(8))


DRIVER = SandboxDriver
