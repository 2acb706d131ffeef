"""What the owner does with an import afterwards: move it, link its names, take a link back."""

from dataclasses import dataclass
from functools import partial

from yanshi_contracts.ingest.contacts import Contact, the_one_called
from yanshi_contracts.ingest.history import (
    NO_LIVE_CHAT,
    ONLY_A_NAME,
    ExportedName,
    ListedLink,
    looks_like_an_id,
)
from yanshi_contracts.ingest.imports import Certainty
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.browsing.chat_store import chat_list
from yanshi_ingest.corrections.linker import Linker
from yanshi_ingest.corrections.mover import Mover, check_can_move
from yanshi_ingest.imports import link_store, record_store
from yanshi_ingest.tables import ImportRow, LinkRow
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput, NotFound

_NAMESAKES = 50


@dataclass(frozen=True)
class Placement:
    database: Database
    groups: Groups
    mover: Mover
    linker: Linker

    async def move(self, account: str, id: int, chat: str) -> int:
        """Moves an import, with those that overlap it, to another chat. Counts the lines."""

        def find(tx: Tx) -> list[ImportRow]:
            record = record_store.get(tx, account, id)
            if record.chat == chat:
                return []
            records = record_store.of_one_talk(tx, record)
            self._check_move(tx, records, chat)
            return records

        return await self._move_all(await self.database.read(find), chat)

    async def link(self, account: str, chat: str, name: str, person: str) -> None:
        """Links a name to a member. A private talk's name stands for its chat, which then moves."""

        def check(tx: Tx) -> tuple[str | None, list[ImportRow]]:
            self.linker.check_people(tx, account, chat, [person])
            home = person if name == chat else chat
            earlier = {each.name: each.person for each in link_store.in_chat(tx, account, home)}
            label = (
                link_store.name_of(tx, account, chat, name)
                if name.startswith(ONLY_A_NAME)
                else None
            )
            if earlier.get(name) not in (None, person):
                raise BadInput("ingest.imports.linked_already")
            if label is None and name not in earlier:
                raise NotFound("ingest.imports.no_name")
            return label, list(record_store.in_chat(tx, account, chat))

        label, records = await self.database.read(check)
        if label is not None and name == chat:
            await self._move_all(records, person)
        elif label is not None:
            await self.linker.link(
                LinkRow(account=account, chat=chat, name=name, person=person, label=label)
            )

    async def unlink(self, account: str, chat: str, name: str) -> ListedLink:
        """Takes a link back. In a private chat, the imports that it brought move out again."""
        links = await self.database.read(partial(self.links, account, chat))
        if (link := next((each for each in links if each.name == name), None)) is None:
            raise NotFound("ingest.imports.no_link")
        if link.person != chat:
            await self.linker.unlink(link)
            return listed_link(link)
        records = await self.database.read(lambda tx: record_store.in_chat(tx, account, chat))
        brought = [record for record in records if record.moved_from == name]
        check_can_move(brought)
        await self._move_all(brought, name)
        await self.database.write(lambda tx: link_store.remove(tx, link))
        return listed_link(link)

    def links(self, account: str, chat: str, tx: Tx) -> list[LinkRow]:
        """Returns a chat's links, but for those that keep an erased person out."""
        erased_at = Tombstones.load(tx).erased_at
        links = link_store.in_chat(tx, account, chat)
        return [link for link in links if (account, link.name) not in erased_at]

    def unlinked(self, account: str, chat: str, tx: Tx) -> list[ExportedName]:
        """Returns the names with no id, each with the one member or friend who has that name."""
        names = link_store.unlinked(tx, account, chat)
        if not names or self.groups.has(tx, account, chat):
            known = link_store.members(tx, account, chat) if names else []
        else:
            known = self._friends_called(tx, account, names[0].name)
        return [
            each.model_copy(update={"suggested": the_one_called(each.name, known)})
            for each in names
        ]

    def _friends_called(self, tx: Tx, account: str, name: str) -> list[Contact]:
        chats = chat_list(
            tx, self.groups, account, name=name, ids=(), skip=0, limit=_NAMESAKES
        ).items
        return [
            Contact(id=chat.id, name=chat.name)
            for chat in chats
            if not (chat.in_group or chat.id.startswith(NO_LIVE_CHAT))
        ]

    def _check_move(self, tx: Tx, records: list[ImportRow], chat: str) -> None:
        check_can_move(records)
        account, source = records[0].account, records[0].chat
        if any(record.certainty == Certainty.BY_SENDER for record in records):
            raise BadInput("ingest.imports.certain")
        if not (looks_like_an_id(chat) or link_store.is_known(tx, account, chat)):
            raise BadInput("ingest.imports.not_an_id", id=chat)
        if len(self.groups.among(tx, account, [source, chat])) == 1:
            raise BadInput("ingest.imports.other_kind")

    async def _move_all(self, records: list[ImportRow], chat: str) -> int:
        return sum([await self.mover.move(each, chat, {}, Certainty.CHOSEN) for each in records])


def listed_link(link: LinkRow) -> ListedLink:
    return ListedLink(id=link.name, name=link.label, person=link.person)
