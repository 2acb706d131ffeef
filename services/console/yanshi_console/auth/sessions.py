"""The sessions. One is active while it is signed, in date, and not signed out."""

from contextlib import suppress
from datetime import timedelta

from yanshi_console.auth.signed_tokens import SignedTokens, TokenKind, serial_of
from yanshi_console.site.client import Api, path
from yanshi_runtime.clock import LONG_AGO, Clock
from yanshi_runtime.errors import Outage

_ASK_EVERY = timedelta(seconds=5)


class Sessions:
    """Checks and ends sessions. The outbox keeps the sign-outs, for every replica and restart."""

    def __init__(self, tokens: SignedTokens, api: Api, clock: Clock) -> None:
        self._tokens, self._api, self._clock = tokens, api, clock
        self._ended: set[str] = set()
        self._asked_at = LONG_AGO

    async def is_active(self, session: str) -> bool:
        if not self._tokens.is_valid(TokenKind.SESSION, session, self._clock.now()):
            return False
        if self._clock.now() - self._asked_at > _ASK_EVERY:
            # While that service is down, the owner must still reach the pause switch.
            with suppress(Outage):
                self._ended.update(await self._api.items("/sign-outs", str))
            self._asked_at = self._clock.now()
        return serial_of(session) not in self._ended

    async def end(self, session: str) -> None:
        """Signs a session out. After an `Outage`, only this process knows of the sign-out."""
        if await self.is_active(session):
            self._ended.add(serial_of(session))
            await self._api.call("PUT", path("sign-outs", serial_of(session)))
