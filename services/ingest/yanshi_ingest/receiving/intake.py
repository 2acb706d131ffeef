"""Stores all that callbacks and frames say: messages, names, signals, and what was not read."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from prometheus_client import Counter
from sqlalchemy import delete, select

from yanshi_channels.decoding.decoded import Decoded
from yanshi_contracts.common.base import Service
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind, MessageArchived
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.endpoints import EndpointSignalled, FrameHeard, Redecoded, Signal
from yanshi_ingest.archive import amendments
from yanshi_ingest.archive.groups import Groups
from yanshi_ingest.archive.store import Archive, Heard
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.contacts.store import Curiosity
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import Reader, Reading
from yanshi_ingest.tables import undecoded
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.context import ServiceContext

_CHANGES_MEMBERS = (Kind.JOIN, Kind.LEAVE)

kept_raw = Counter("yanshi_callbacks_undecoded", "Callbacks that were kept raw.", ["account"])


class Intake:
    def __init__(
        self,
        context: ServiceContext,
        archive: Archive,
        logins: Logins,
        reader: Reader,
        curiosity: Curiosity,
    ) -> None:
        self._context = context
        self._archive = archive
        self._groups = Groups(context.settings)
        self._logins = logins
        self._reader = reader
        self._curiosity = curiosity

    def add(self, tx: Tx, readings: Sequence[Reading]) -> None:
        now = self._context.clock.now()
        tombstones = Tombstones.load(tx)
        heard: list[Heard] = []
        for reading in readings:
            for finding in reading.findings:
                if isinstance(finding, Decoded):
                    heard.append((reading.account, finding))
                elif isinstance(finding, Contact):
                    self._add_contact(tx, reading.account, finding)
                elif isinstance(finding, Signal):
                    self._pass_on(tx, reading, finding, now)
        self._keep_raw(tx, [each for each in readings if each.reason], tombstones, now)
        self._logins.note_heard(tx, {account: said.self_id for account, said in heard}, now)
        if added := self._archive.add_live(tx, heard, now):
            tx.after_commit(partial(self._wonder_about, added))

    def add_frames(self, tx: Tx, events: Sequence[FrameHeard]) -> None:
        self.add(tx, self.read_frames(events))

    def read_frames(self, events: Sequence[FrameHeard]) -> list[Reading]:
        return [
            self._reader.read_text(event.account, event.frame, event.self_id)
            for event in events
            if event.account in self._context.settings.accounts
        ]

    def redecode(self, tx: Tx, account: str, *, after: int, limit: int) -> Redecoded:
        """A payload that can be read now leaves the table, and its messages enter the archive."""
        Tombstones.load(tx)
        u = undecoded.c
        kept = select(u.seq, u.payload).where(u.account == account, u.seq > after, u.payload != "")
        rows = tx.rows(kept.order_by(u.seq).limit(limit))
        readings = {seq: self._reader.read_text(account, payload) for seq, payload in rows}
        # A payload for a device that was unknown may be read, or may move to its own account.
        done = {s: r for s, r in readings.items() if not r.reason or r.account != account}
        tx.execute(delete(undecoded).where(u.seq.in_(list(done))))
        again = [
            Reading(
                r.account, [f for f in r.findings if not isinstance(f, Signal)], r.reason, r.raw
            )
            for r in done.values()
        ]
        self.add(tx, again)
        for reading in again:
            for finding in reading.findings:
                if isinstance(finding, Decoded):
                    amendments.reread(tx, reading.account, finding)
        following = str(rows[-1].seq) if len(rows) == limit else None
        return Redecoded(read=len(done), left=len(rows) - len(done), next=following)

    def _pass_on(self, tx: Tx, reading: Reading, signal: Signal, now: datetime) -> None:
        # A warning that came as a message has its date, since it may be an old one come again.
        at = next((each.at for each in reading.findings if isinstance(each, Decoded)), now)
        event = EndpointSignalled(account=reading.account, signal=signal, at=at)
        self._context.journal.emit(tx, [event])

    def _add_contact(self, tx: Tx, account: str, contact: Contact) -> None:
        contacts.name(tx, account, contact)
        if self._groups.has(tx, account, contact.id):
            tx.after_commit(partial(self._curiosity.changed, account, contact.id))

    def _wonder_about(self, added: Sequence[MessageArchived]) -> None:
        self._curiosity.heard({(each.account, each.chat) for each in added if not each.automated})
        for message in added:
            if message.kind in _CHANGES_MEMBERS:
                self._curiosity.changed(message.account, message.chat)

    def _keep_raw(
        self, tx: Tx, readings: Sequence[Reading], tombstones: Tombstones, now: datetime
    ) -> None:
        rows = [
            {
                "account": reading.account,
                "digest": hashlib.sha256(reading.raw.encode()).hexdigest(),
                "reason": reading.reason,
                # What cannot be read cannot be dated, so it may be from before the erasure.
                "payload": "" if _names_the_erased(reading, tombstones) else reading.raw,
                "at": now,
            }
            for reading in readings
        ]
        for (account,) in tx.insert_new(undecoded, rows, "account"):
            tx.after_commit(kept_raw.labels(account).inc)


async def wait_for_turns(bus: Bus, readings: Sequence[Reading]) -> None:
    """Before a line of the account's own is stored, hear of every turn that it could echo.

    The outbox got such a turn from the stream, so ingest has it coming too.
    """
    findings = (finding for reading in readings for finding in reading.findings)
    if any(isinstance(each, Decoded) and each.from_me for each in findings):
        await bus.catch_up(Service.INGEST, TurnFinished)


def _names_the_erased(reading: Reading, tombstones: Tombstones) -> bool:
    return any(
        account == reading.account and person in reading.raw
        for account, person in tombstones.erased_at
    )
