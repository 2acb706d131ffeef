"""Tells the owner's business connection from a stranger's: anyone can connect a bot."""

import contextlib
from typing import Any

from yanshi_channels.driving.login import Login
from yanshi_channels.telegram import ids
from yanshi_channels.telegram.contents import Json
from yanshi_channels.telegram.driver.api import BotApi, Rejected
from yanshi_contracts.common.words import Phrase, phrase

_MAX_REMEMBERED = 1000


class BusinessConnections:
    """Keeps the connection of the first of `owner_ids`, so that two people's chats never mix."""

    def __init__(self, api: BotApi, login: Login) -> None:
        self._api = api
        self._login = login
        self._owner = next(iter(login.account.owner_ids), None)
        self._is_owners: dict[str, bool] = {}

    @property
    def current(self) -> str | None:
        """The id by which to speak as the owner, while they have the bot connected."""
        kept = self._login.state.extras
        return kept.get("connection") or None if kept.get("connected_by") == self._owner else None

    @property
    def was_ever_connected(self) -> bool:
        return "connected_by" in self._login.state.extras

    async def note(self, connection: Json) -> None:
        """Records whose a connection is, and follows the changes to the owner's."""
        id, user = str(connection.get("id")), connection.get("user")
        is_owners = isinstance(user, dict) and str(user.get("id")) == self._owner
        self._remember(id, is_owners)
        is_enabled = connection.get("is_enabled")
        if self._owner and is_owners and (is_enabled or id == self.current):
            rights = connection.get("rights") or connection
            await self._login.keep_extras(
                connection=id if is_enabled else "",
                connected_by=self._owner,
                can_reply="yes" if rights.get("can_reply") else "",
            )

    async def is_owners_chat(self, update: Any) -> bool:
        """Whether a business update is of the owner's account, and of a chat that may be kept."""
        match update:
            case {"business_connection_id": str(connection), "chat": {"id": chat}} if self._owner:
                # The owner's chat with the bot itself may be mirrored here.
                is_left_out = str(chat) in (*ids.SENDS_SECRETS, self._login.self_id, self._owner)
                return not is_left_out and await self._is_owners_connection(connection)
        return False

    async def _is_owners_connection(self, id: str) -> bool:
        """Asks Telegram about any id but the current one, unless it is known to be a stranger's.

        The owner may have switched it on again unheard. After an outage the update comes again.
        """
        if id == self.current:
            return True
        if self._is_owners.get(id, True):
            with contextlib.suppress(Rejected):
                await self.note(
                    await self._api.call("getBusinessConnection", business_connection_id=id)
                )
        return self._is_owners.get(id, False)

    def _remember(self, id: str, is_owners: bool) -> None:
        if len(self._is_owners) >= _MAX_REMEMBERED:
            self._is_owners.clear()
        self._is_owners[id] = is_owners

    def advice(self) -> tuple[Phrase, ...]:
        if self._owner is None:
            return ()
        if self.current is None:
            return (phrase("channels.telegram.connect"),)
        can_reply = self._login.state.extras.get("can_reply")
        return () if can_reply else (phrase("channels.telegram.grant_reply"),)
