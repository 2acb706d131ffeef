"""The sandbox reaches nobody. Its sends are read back through the API."""

import secrets

from yanshi_outbox.drivers.result import Result, Sent


class SandboxDriver:
    async def send_text(self, chat: str, text: str) -> Result:
        return Sent(secrets.token_hex(8))
