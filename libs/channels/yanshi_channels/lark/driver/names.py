"""Asks Lark for names, which no event holds: the bot's, people's and groups'."""

from collections.abc import Sequence

from yanshi_channels.driving.login import Login
from yanshi_channels.lark import is_group
from yanshi_channels.lark.contents import Json
from yanshi_channels.lark.driver.api import MissingScope, OpenApi, segment
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.contacts import Contact

_PERSON_SCOPE = "contact:contact.base:readonly, contact:user.base:readonly"
_GROUP_SCOPE = "im:chat:readonly"
_MISSING = "missing"
_MAX_MEMBER_PAGES = 5


class Names:
    def __init__(self, api: OpenApi, login: Login) -> None:
        self._api = api
        self._login = login

    async def learn_bot(self) -> None:
        bot, state = (await self._api.call("GET", "bot/v3/info"))["bot"], self._login.state
        who = (bot["open_id"], bot["app_name"])
        if bot["open_id"] and who != (state.self_id, state.self_name):
            await self._login.identified(*who)

    async def of_person(self, person: str) -> str:
        """Returns the name, which is empty if the app may not read it."""
        found = await self._get(f"contact/v3/users/{segment(person)}")
        name = str(found["user"].get("name") or "") if found else ""
        # With only the first of the two scopes, the call succeeds and leaves the name out.
        await self._note(_PERSON_SCOPE, is_missing=not name)
        return name

    async def of_chat(self, chat: str) -> tuple[Contact, Sequence[Contact]] | None:
        if not is_group(chat):
            return Contact(id=chat, name=await self.of_person(chat)), ()
        group = await self._get(f"im/v1/chats/{segment(chat)}")
        await self._note(_GROUP_SCOPE, is_missing=group is None)
        if group is None:
            return None
        return Contact(id=chat, name=group.get("name") or ""), await self._members(chat)

    def advice(self) -> list[Phrase]:
        return [
            phrase("channels.lark.grant_names", scope=scope)
            for scope in (_PERSON_SCOPE, _GROUP_SCOPE)
            if self._login.state.extras.get(scope) == _MISSING
        ]

    async def _members(self, chat: str) -> list[Contact]:
        members: list[Contact] = []
        query = {"page_size": "100"}
        for _ in range(_MAX_MEMBER_PAGES):
            page = await self._get(f"im/v1/chats/{segment(chat)}/members", **query) or {}
            for each in page.get("items") or ():
                members.append(Contact(id=each["member_id"], name=each.get("name") or ""))
            if not page.get("has_more"):
                break
            query["page_token"] = page["page_token"]
        return members

    async def _get(self, path: str, **query: str) -> Json | None:
        """Returns an answer's data, or None if the app lacks the scope."""
        try:
            return dict((await self._api.call("GET", path, params=query))["data"])
        except MissingScope:
            return None

    async def _note(self, scope: str, *, is_missing: bool) -> None:
        noted = _MISSING if is_missing else ""
        if noted != self._login.state.extras.get(scope, ""):
            await self._login.keep_extras(**{scope: noted})
