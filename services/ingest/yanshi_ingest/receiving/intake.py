"""Stores all that callbacks and frames say: messages, names, signals, and what was not read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from prometheus_client import Counter

from yanshi_channels.decoding.decoded import Decoded
from yanshi_contracts.common.base import Service
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind, MessageArchived
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.endpoints import EndpointSignalled, FrameHeard, Redecoded, Signal
from yanshi_ingest.archive import amendment_store
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.archive.writer import Archive, Heard
from yanshi_ingest.contacts.learning import NameLearner
from yanshi_ingest.contacts.name_requests import NameRequests
from yanshi_ingest.pairing import store as pairings
from yanshi_ingest.receiving import unread_store
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import DecodedPayload, PayloadDecoder
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings

_CHANGES_MEMBERS = (Kind.JOIN, Kind.LEAVE)

kept_raw = Counter("yanshi_callbacks_undecoded", "Callbacks that were kept raw.", ["account"])


class Intake:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        journal: Journal,
        archive: Archive,
        logins: Logins,
        decoder: PayloadDecoder,
        name_requests: NameRequests,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._journal = journal
        self._archive = archive
        self._groups = Groups(settings)
        self._names = NameLearner(self._groups, journal)
        self._logins = logins
        self._decoder = decoder
        self._name_requests = name_requests

    def add(self, tx: Tx, payloads: Sequence[DecodedPayload]) -> None:
        now = self._clock.now()
        hold_off_erasure(tx)
        heard: list[Heard] = []
        for decoded in payloads:
            for item in decoded.items:
                if isinstance(item, Decoded):
                    heard.append((decoded.account, item))
                elif isinstance(item, Contact):
                    self._add_contact(tx, decoded.account, item)
                elif isinstance(item, Signal):
                    self._pass_on(tx, decoded, item, now)
        for account in unread_store.keep(tx, [each for each in payloads if each.reason], now):
            tx.after_commit(kept_raw.labels(account).inc)
        self._logins.note_heard(tx, {account: said.self_id for account, said in heard}, now)
        if added := self._archive.add_live(tx, heard, now):
            pairings.note_tries(tx, added, now)
            tx.after_commit(partial(self._request_names, added))

    def add_frames(self, tx: Tx, events: Sequence[FrameHeard]) -> None:
        self.add(tx, self.read_frames(events))

    def read_frames(self, events: Sequence[FrameHeard]) -> list[DecodedPayload]:
        return [
            self._decoder.read_text(event.account, event.frame, event.self_id)
            for event in events
            if event.account in self._settings.accounts
        ]

    def redecode(self, tx: Tx, account: str, *, after: int, limit: int) -> Redecoded:
        """Reads kept payloads again, and archives the messages of those that can now be read."""
        hold_off_erasure(tx)
        texts = unread_store.texts_after(tx, account, after, limit)
        payloads = {seq: self._decoder.read_text(account, text) for seq, text in texts.items()}
        # A payload for a device that was unknown may be read, or may move to its own account.
        done = {
            seq: each
            for seq, each in payloads.items()
            if not each.reason or each.account != account
        }
        unread_store.remove(tx, list(done))
        again = [
            replace(each, items=[item for item in each.items if not isinstance(item, Signal)])
            for each in done.values()
        ]
        self.add(tx, again)
        for decoded in again:
            for item in decoded.items:
                if isinstance(item, Decoded):
                    amendment_store.reread(tx, decoded.account, item)
        following = str(max(texts)) if len(texts) == limit else None
        return Redecoded(read=len(done), left=len(texts) - len(done), next=following)

    def _pass_on(self, tx: Tx, decoded: DecodedPayload, signal: Signal, now: datetime) -> None:
        # A warning that came as a message has its date, since it may be an old one come again.
        at = next((each.at for each in decoded.items if isinstance(each, Decoded)), now)
        event = EndpointSignalled(account=decoded.account, signal=signal, at=at)
        self._journal.emit(tx, [event])

    def _add_contact(self, tx: Tx, account: str, contact: Contact) -> None:
        self._names.name(tx, account, contact)
        if self._groups.has(tx, account, contact.id):
            tx.after_commit(partial(self._name_requests.changed, account, contact.id))

    def _request_names(self, added: Sequence[MessageArchived]) -> None:
        self._name_requests.heard(
            {(each.account, each.chat) for each in added if not each.automated}
        )
        for message in added:
            if message.kind in _CHANGES_MEMBERS:
                self._name_requests.changed(message.account, message.chat)


async def wait_for_turns(bus: Bus, payloads: Sequence[DecodedPayload]) -> None:
    """Before a line of the account's own is stored, hear of every turn that it could echo.

    The outbox got such a turn from the stream, so ingest has it coming too.
    """
    items = (item for decoded in payloads for item in decoded.items)
    if any(isinstance(each, Decoded) and each.from_me for each in items):
        await bus.catch_up(Service.INGEST, TurnFinished)
