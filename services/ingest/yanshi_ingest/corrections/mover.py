"""Starts an import, and brings earlier imports of the same talk to its chat and its people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.ingest.history import (
    NO_LIVE_CHAT,
    ONLY_A_NAME,
    ImportBatch,
    Speaker,
    name_id,
)
from yanshi_contracts.ingest.imports import Certainty, ImportStart, ImportStarted
from yanshi_contracts.ingest.messages import Kind
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.corrections import change_store
from yanshi_ingest.corrections.editor import Editor
from yanshi_ingest.corrections.linker import Linker
from yanshi_ingest.imports import link_store, record_store, store
from yanshi_ingest.imports.importer import Importer
from yanshi_ingest.tables import ImportRow, LinkRow, MessageRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput

People = Mapping[tuple[str, str], Speaker]
"""Who really said the lines that are stored under each sender and name."""


@dataclass(frozen=True)
class Mover:
    database: Database
    clock: Clock
    groups: Groups
    importer: Importer
    editor: Editor
    linker: Linker

    async def start(self, account: str, start: ImportStart) -> ImportStarted:
        chat = start.chat
        talks = await self.database.read(partial(self._earlier_talks, account, start))
        record = await self.database.write(partial(self._open, account, start))
        moved = corrected = 0
        for old in await self.database.read(lambda tx: link_store.in_chat(tx, account, chat)):
            if start.links.get(old.label) not in (None, old.person):
                await self.linker.unlink(old)
        for name, person in start.links.items():
            link = LinkRow(
                account=account, chat=chat, name=name_id(chat, name), person=person, label=name
            )
            await self.linker.link(link)
        # Those in the chat come first, so that lines which arrive find their copies corrected.
        for records, people in sorted(talks, key=lambda talk: talk[0][0].chat != chat):
            first = records[0]
            if first.chat == chat:
                corrected += await self._correct(records, people, start.certainty)
            elif first.fingerprint:
                for each in records:
                    moved += await self.move(each, chat, people, start.certainty)
            else:
                # Loose lines may mix talks, so each batch takes over just the lines that it has.
                await self._carry_links(first, record)
        return ImportStarted(id=str(record.seq), moved=moved, corrected=corrected)

    async def move(self, record: ImportRow, chat: str, people: People, certainty: Certainty) -> int:
        """Imports an import's lines into another chat, and undoes it. Returns how many moved.

        If this is cut short, each chat has an import with some lines, and it can be repeated.
        """
        account = record.account
        start = ImportStart.model_construct(
            chat=chat,
            file=record.file,
            fingerprint=record.fingerprint,
            certainty=certainty,
            marks_own=record.marks_own,
            has_ids=record.has_ids,
        )
        arrived = await self.database.write(
            lambda tx: record_store.open_record(tx, account, start, record.at)
        )
        await self._carry_links(record, arrived)
        await self.database.write(lambda tx: change_store.move_erased(tx, record, arrived))
        to_group = await self.database.read(lambda tx: self.groups.has(tx, account, chat))
        began_at = await self.database.read(store.last_seq)
        moved, since = 0, store.moment(0)
        while rows := await self.database.read(
            partial(change_store.next_to_move, record=record, since=since)
        ):
            batch = _as_batch(rows, record, arrived, people, to_group=to_group)
            await self.importer.add(account, batch.model_copy(update={"began_at": began_at}))
            moved += await self.editor.release(record, [row.seq for row in rows if row.seq])
            since = rows[-1].at
        await self.editor.undo(record)
        return moved

    def _earlier_talks(
        self, account: str, start: ImportStart, tx: Tx
    ) -> list[tuple[list[ImportRow], People]]:
        """Returns the earlier imports, those that share lines together, with their corrections."""
        self.linker.check_people(tx, account, start.chat, set(start.links.values()))
        talks: dict[int, tuple[list[ImportRow], dict[tuple[str, str], Speaker]]] = {}
        for earlier in start.earlier:
            records = record_store.of_one_talk(tx, record_store.get(tx, account, int(earlier.id)))
            if records[0].chat != start.chat:
                check_can_move(records)
            _, people = talks.setdefault(min(each.seq for each in records), (records, {}))
            people |= {(each.sender, each.name): each.speaker for each in earlier.people}
        return list(talks.values())

    def _open(self, account: str, start: ImportStart, tx: Tx) -> ImportRow:
        if (account, start.chat) in Tombstones.load(tx).erased_at:
            start = start.model_copy(update={"file": ""})  # It may hold the person's name.
        return record_store.open_record(tx, account, start, self.clock.now())

    async def _correct(
        self, records: Sequence[ImportRow], people: People, certainty: Certainty
    ) -> int:
        account, chat = records[0].account, records[0].chat

        def prepare(tx: Tx) -> tuple[list[Speaker], Sequence[LinkRow]]:
            for each in records:
                record_store.note_certainty(tx, each.seq, certainty)
            speakers = self.importer.resolve(tx, account, chat, list(people.values()))
            return speakers, link_store.in_chat(tx, account, chat)

        speakers, links = await self.database.write(prepare)
        linked = {(link.person, link.label): link for link in links}
        corrected = 0
        for (sender, name), new in zip(people, speakers, strict=True):
            is_member = not (new.mine or new.id.startswith(ONLY_A_NAME))
            if wrong := linked.get((sender, name)):
                await self.linker.unlink(wrong)
                sender = wrong.name
            if is_member and sender.startswith(ONLY_A_NAME) and sender != chat:
                link = LinkRow(account=account, chat=chat, name=sender, person=new.id, label=name)
                corrected += await self.linker.link(link)
            else:
                only = change_store.held_by_any(records)
                corrected += await self.editor.give_lines(account, chat, (sender, name), new, only)
        return corrected

    async def _carry_links(self, source: ImportRow, arrived: ImportRow) -> None:
        """Notes where lines come from. The links of a chat that is not live come with them."""
        account, chat = source.account, arrived.chat

        def work(tx: Tx) -> list[LinkRow]:
            record_store.note_moved_from(tx, arrived.seq, source.moved_from or source.chat)
            if not source.chat.startswith(NO_LIVE_CHAT):
                return []
            if self.groups.has(tx, account, chat):
                links = link_store.in_chat(tx, account, source.chat)
                carried = [
                    (name_id(chat, each.label), each.person, each.label)
                    for each in links
                    if each.label
                ]
            elif chat.startswith(NO_LIVE_CHAT):
                carried = []
            else:
                carried = [
                    (
                        source.chat,
                        chat,
                        link_store.name_of(tx, account, source.chat, source.chat) or "",
                    )
                ]
            there = {link.name for link in link_store.in_chat(tx, account, chat)}
            return [
                LinkRow(account=account, chat=chat, name=name, person=person, label=label)
                for name, person, label in carried
                if name not in there
            ]

        for link in await self.database.write(work):
            await self.linker.link(link)


def check_can_move(records: Sequence[ImportRow]) -> None:
    if any(record.certainty == Certainty.CERTAIN for record in records):
        raise BadInput("ingest.imports.certain")


def _as_batch(
    rows: Sequence[MessageRow], record: ImportRow, to: ImportRow, people: People, *, to_group: bool
) -> ImportBatch:
    def speaker_of(row: MessageRow) -> Speaker:
        if corrected := people.get((row.sender, row.sender_name)):
            return corrected
        is_a_guess = row.sender == record.chat or row.sender.startswith(ONLY_A_NAME)
        has_id = record.has_ids or not (record.fingerprint or is_a_guess)
        id = row.sender
        if id and not (row.from_me or (has_id and to_group)):
            id = name_id(to.chat, row.sender_name) if to_group else to.chat
        return Speaker(id=id, name=row.sender_name, mine=row.from_me)

    one_of_each = {(row.sender, row.sender_name): row for row in rows}
    places = {key: place for place, key in enumerate(one_of_each)}
    speakers = [speaker_of(row) for row in one_of_each.values()]
    lines = [
        (
            row.id,
            places[row.sender, row.sender_name],
            int(row.at.timestamp()),
            Kind(row.kind),
            row.text,
            row.quotes or "",
            row.sticker or "",
        )
        for row in rows
    ]
    is_unplaced = to.chat.startswith(NO_LIVE_CHAT)
    name = next((each.name for each in speakers if is_unplaced and each.id == to.chat), "")
    return ImportBatch.model_construct(
        chat=to.chat,
        chat_name=name,
        speakers=speakers,
        lines=lines,
        import_id=str(to.seq),
        is_last=record.finished,
    )
