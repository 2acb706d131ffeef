"""Which chats and lines may be read across chats."""

from collections.abc import Collection

from yanshi_contracts.ingest.lines import FoundLine
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.owner.inbox import ItemCause
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.messages.store import withdrawn_among
from yanshi_judge.personas import store as personas
from yanshi_judge.tables import InboxItemRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import People, Tombstones
from yanshi_runtime.settings.root import Settings


class Scope:
    """What one transaction finds readable."""

    def __init__(self, settings: Settings, tx: Tx) -> None:
        self._settings, self._tx = settings, tx
        self._tombstones = Tombstones.load(tx).or_forgotten
        self._chat_settings: dict[ChatKey, ChatSettings] = {}

    def is_on(self, key: ChatKey) -> bool:
        return self._settings_of(key).mode is not Mode.OFF

    def is_group(self, key: ChatKey) -> bool:
        return is_group(self._tx, self._settings, *key)

    def has_chat(self, key: ChatKey) -> bool:
        """False for a chat that is off or coached, and for the owner's, which quotes any chat."""
        is_owners = key in self._settings.owner_chats()
        return not is_owners and self.is_on(key) and not self._is_coached(key)

    def has_item(self, item: InboxItemRow) -> bool:
        """False for an item of a chat that is off, and for all of a coached one's but 叫本人."""
        key = (item.account, item.chat)
        return self.is_on(key) and (item.cause == ItemCause.CALLED or not self._is_coached(key))

    def lines(self, account: str, found: Collection[FoundLine]) -> list[FoundLine]:
        """Returns the lines less those that were taken back, or are of a chat that is left out."""
        # The archive marks a revoked line, but not the twin's echo of it.
        own = [line for line in found if line.origin is not Origin.OTHER]
        echoes = {
            (chat, id)
            for chat in {line.chat for line in own}
            for id in withdrawn_among(
                self._tx, (account, chat), [line.id for line in own if line.chat == chat]
            )
        }
        return [
            line
            for line in found
            if not (line.revoked or line.revokes or (line.chat, line.id) in echoes)
            and self.has_chat((account, line.chat))
            and self.has_people((account, line.chat), self.people_in(account, line))
        ]

    def has_people(self, key: ChatKey, people: People) -> bool:
        """False if any of them is blocked, erased or forgotten."""
        is_blocked = not people.keys().isdisjoint(self._settings_of(key).blocked)
        return not (is_blocked or self._tombstones.covers_any(key[0], people, chat=key[1]))

    def people_in(self, account: str, line: FoundLine) -> People:
        """Returns whose words a line holds. Both sides of a private chat are its person's."""
        sender = line.sender if line.origin is Origin.OTHER else ""
        person = "" if self.is_group((account, line.chat)) else line.chat
        return dict.fromkeys(filter(None, (sender, person, *line.sources)), line.at)

    def _is_coached(self, key: ChatKey) -> bool:
        persona = self._settings_of(key).persona
        return not self.is_group(key) and personas.is_coach(self._tx, persona)

    def _settings_of(self, key: ChatKey) -> ChatSettings:
        if key not in self._chat_settings:
            self._chat_settings |= chats.settings_of(self._tx, [key])
        return self._chat_settings[key]
