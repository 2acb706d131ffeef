"""Adds one batch of an export to the archive, or says what it would add."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.history import (
    NO_LIVE_CHAT,
    BatchImported,
    ImportBatch,
    ImportedLine,
    Speaker,
    name_id,
)
from yanshi_contracts.ingest.messages import Origin
from yanshi_ingest.archive.writer import archived
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.corrections.editor import Editor
from yanshi_ingest.imports import link_store, overlap, record_store, store
from yanshi_ingest.receiving import login_store
from yanshi_ingest.tables import ImportRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure
from yanshi_runtime.errors import BadInput
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.settings.root import Settings

_QUICK_LINES = 1500


@dataclass(frozen=True)
class _Beside:
    """What the archive holds in the minutes of a batch."""

    began_at: int
    speakers: list[Speaker]
    erased_until: list[float]
    in_chat: list[overlap.Stored]
    earlier: list[tuple[ImportRow, list[overlap.Stored]]]


@dataclass(frozen=True)
class Importer:
    settings: Settings
    database: Database
    clock: Clock
    editor: Editor

    async def add(self, account: str, batch: ImportBatch) -> BatchImported:
        """Archives the lines that are new. Another chat's loose copies of the lines are removed."""
        await wait_for_idle_loop()
        beside = await self.database.read(partial(self._look, account, batch))
        found = overlap.sort_out(batch.lines, beside.speakers, beside.in_chat)
        added, kept_out = await self.database.write(partial(self._store, account, batch, found))
        archived.labels(account).inc(added)
        moved = 0
        for record, stored in beside.earlier:
            if record.chat != batch.chat:
                copies = overlap.sort_out_whoever_spoke(batch.lines, stored).matched
                moved += await self.editor.release(record, copies)
                if batch.is_last:
                    await self.editor.tidy(record)
        added, erased = max(added - moved, 0), found.erased + kept_out
        known = len(batch.lines) - added - erased
        return BatchImported(
            added=added, known=known, erased=erased, began_at=beside.began_at, moved=moved
        )

    async def preview(self, account: str, batch: ImportBatch) -> BatchImported:
        """Counts what `add` would do, once the earlier imports were moved and corrected."""
        await wait_for_idle_loop()
        beside = await self.database.read(partial(self._look, account, batch))
        earlier = {row.seq: row for _, stored in beside.earlier for row in stored}
        rest = overlap.sort_out_whoever_spoke(batch.lines, list(earlier.values()))
        taken = set(rest.matched)
        others = [row for row in beside.in_chat if row.seq not in taken]
        found = overlap.sort_out(rest.new, beside.speakers, others)
        added = len(_after_erasures(found.new, beside.erased_until))
        erased = found.erased + len(found.new) - added
        known = len(batch.lines) - added - erased
        return BatchImported(added=added, known=known, erased=erased, began_at=beside.began_at)

    def resolve(
        self, tx: Tx, account: str, chat: str, speakers: Sequence[Speaker]
    ) -> list[Speaker]:
        """Returns the speakers with the ids that their names are linked to, and the owner's own."""
        setup = self.settings.account(account)
        linked = {link.name: link.person for link in link_store.in_chat(tx, account, chat)}
        logged_in = login_store.self_ids(tx).get(account)
        owner = next(iter(setup.owner_ids), None) or logged_in or setup.self_id or account
        resolved = []
        for speaker in speakers:
            id = linked.get(speaker.id, speaker.id) or (owner if speaker.mine else "")
            resolved.append(
                Speaker(id=id, name=speaker.name, mine=speaker.mine or id in setup.owner_ids)
            )
        return resolved

    def _look(self, account: str, batch: ImportBatch, tx: Tx) -> _Beside:
        began_at = store.last_seq(tx) if batch.began_at is None else batch.began_at
        speakers = self.resolve(tx, account, batch.chat, batch.speakers)
        earlier = [record_store.get(tx, account, int(id)) for id in batch.earlier]
        return _Beside(
            began_at,
            speakers,
            _erased_until(tx, account, batch.chat, speakers),
            store.beside(tx, account, batch.chat, batch.lines, began_at),
            [
                (each, store.beside(tx, account, each.chat, batch.lines, began_at, each.seq))
                for each in earlier
            ],
        )

    def _store(
        self, account: str, batch: ImportBatch, found: overlap.Sorted, tx: Tx
    ) -> tuple[int, int]:
        """Returns how many lines were added, and how many an erasure kept out."""
        if len(batch.lines) > _QUICK_LINES:
            tx.expect_slow()
        hold_off_erasure(tx)
        record_store.lock(tx, account, batch.chat)
        record = self._record_for(tx, account, batch)
        speakers = self.resolve(tx, account, batch.chat, batch.speakers)
        whose = [(s.id, s.name, (Origin.OWNER if s.mine else Origin.OTHER).value) for s in speakers]
        lines = _after_erasures(found.new, _erased_until(tx, account, batch.chat, speakers))
        rows = [(id, *whose[place], *rest) for id, place, *rest in lines]
        added = store.add(tx, account, batch.chat, dump_json(rows), record.seq, self.clock.now())
        record_store.share(tx, record.seq, found.matched)
        times = [line[2] for line in batch.lines]
        ends = [store.moment(min(times)), store.moment(max(times))]
        record_store.note_batch(tx, record, ends, is_last=batch.is_last)
        _name_chat(tx, account, Contact(id=batch.chat, name=batch.chat_name))
        return added, len(found.new) - len(lines)

    def _record_for(self, tx: Tx, account: str, batch: ImportBatch) -> ImportRow:
        if batch.import_id is None:
            return record_store.open_loose(tx, account, batch.chat, self.clock.now())
        record = record_store.get(tx, account, int(batch.import_id))
        if record.chat != batch.chat:
            raise BadInput("ingest.imports.other_chat")
        return record


def _erased_until(tx: Tx, account: str, chat: str, speakers: Sequence[Speaker]) -> list[float]:
    """Returns, for each speaker, the second up to which their lines in the chat were erased."""
    erased_at = Tombstones.load(tx).erased_at
    if not erased_at:
        return [-1] * len(speakers)
    # A name had another id in each chat that its lines were moved from.
    former_chats = {record.moved_from for record in record_store.in_chat(tx, account, chat)}

    def until(speaker: Speaker) -> float:
        ids = (speaker.id, chat, *(name_id(each, speaker.name) for each in former_chats))
        times = (erased_at.get((account, id)) for id in ids)
        return max((at.timestamp() for at in times if at), default=-1)

    return [until(speaker) for speaker in speakers]


def _after_erasures(lines: Sequence[ImportedLine], until: Sequence[float]) -> list[ImportedLine]:
    return [line for line in lines if line[2] > until[line[1]]]


def _name_chat(tx: Tx, account: str, chat: Contact) -> None:
    """Names a chat as its export does. A live chat keeps the name that it has."""
    if chat.id.startswith(NO_LIVE_CHAT):
        contacts.name(tx, account, chat)
    elif chat.name and (account, chat.id) not in Tombstones.load(tx).erased_at:
        contacts.name_if_unnamed(tx, account, chat)
