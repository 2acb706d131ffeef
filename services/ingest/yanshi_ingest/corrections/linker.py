"""Links the names of a group's exports to its members, and takes a link back."""

from collections.abc import Collection
from dataclasses import dataclass

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, NameLinked, Speaker, looks_like_an_id
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.corrections import change_store
from yanshi_ingest.corrections.editor import Editor
from yanshi_ingest.imports import link_store, record_store
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.receiving import login_store
from yanshi_ingest.tables import LinkRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings


@dataclass(frozen=True)
class Linker:
    settings: Settings
    database: Database
    clock: Clock
    journal: Journal
    withdraw: Withdraw
    announcer: Announcer
    editor: Editor

    def check_people(self, tx: Tx, account: str, chat: str, people: Collection[str]) -> None:
        """Refuses an id that cannot be a friend's: the owner's, a group's, or a mere name."""
        setup = self.settings.account(account)
        own = {*setup.owner_ids, setup.self_id, login_store.self_ids(tx).get(account)}
        if not own.isdisjoint(people):
            raise BadInput("ingest.imports.owners_id")
        members = link_store.members(tx, account, chat) if people else []
        names = {name for each in members for name in (each.name, each.remark)}
        for person in set(people) - {each.id for each in members}:
            could_be = looks_like_an_id(person) and person not in names
            if (
                person.startswith(NO_LIVE_CHAT)
                or Groups(self.settings).has(tx, account, person)
                or not (could_be or link_store.is_known(tx, account, person))
            ):
                raise BadInput("ingest.imports.not_an_id", id=person)

    async def link(self, link: LinkRow) -> int:
        """Gives a name's lines, now and in later imports, to a person. Counts those there now."""
        account, chat = link.account, link.chat

        def work(tx: Tx) -> int:
            now = self.clock.now()
            if (account, link.person) in Tombstones.load(tx).erased_at:
                self.withdraw(tx, [WordsWithdrawn(account=account, person=link.name, at=now)])
                link_store.blank_lines(tx, account, chat, link.name, now)
                return link_store.add(tx, LinkRow(**link.model_dump() | {"label": ""}))
            record_store.lock(tx, account, chat)
            if count := link_store.add(tx, link):
                linked = NameLinked(
                    account=account, chat=chat, name=link.name, person=link.person, at=now
                )
                self.journal.emit(tx, [linked])
            return count

        return await self.announcer.change_lines(work)

    async def unlink(self, link: LinkRow) -> None:
        """Gives a name its lines back. What was learnt from them goes."""
        account, chat = link.account, link.chat
        records = await self.database.read(lambda tx: record_store.in_chat(tx, account, chat))
        by_name = Speaker(id=link.name, name=link.label, mine=False)
        only = change_store.known_by_name_alone(records)
        await self.editor.give_lines(account, chat, (link.person, link.label), by_name, only)
        await self.database.write(lambda tx: link_store.remove(tx, link))
