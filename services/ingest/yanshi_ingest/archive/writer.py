"""Writes to the archive: live messages, imported history, and what the twin itself sent."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypeVar

from prometheus_client import Counter

from yanshi_channels.decoding.decoded import Decoded
from yanshi_contracts.ingest.messages import (
    MAX_EVENT_TEXT_CHARS,
    ArchivedMessage,
    HistoryArchived,
    HistoryItem,
    Kind,
    MessageArchived,
    Origin,
    SendEchoed,
)
from yanshi_contracts.outbox.media import MediaHeard
from yanshi_contracts.outbox.sends import SendSettled, SendState
from yanshi_ingest.archive import amendment_store, echo_store, quote_store, store
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.receiving import login_store
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.text.incoming import cut

ArchivedT = TypeVar("ArchivedT", bound=ArchivedMessage)
Heard = tuple[str, Decoded]
"""An account, and a message that it heard."""

log = Log("yanshi.ingest")
archived = Counter("yanshi_messages_archived", "Messages added to the archive.", ["account"])


class Archive:
    def __init__(self, settings: Settings, clock: Clock, journal: Journal) -> None:
        self._settings = settings
        self._clock = clock
        self._journal = journal
        self._groups = Groups(settings)
        self._owner_chats = settings.owner_chats()
        models = settings.models
        self._described = {Kind.IMAGE} if models.vision else set[str]()
        self._described |= {Kind.VOICE} if models.speech else set()

    def add_live(self, tx: Tx, heard: Sequence[Heard], now: datetime) -> list[MessageArchived]:
        """Archives and announces live messages, and returns the new ones."""
        names = _missing_names(tx, heard)
        self._groups.note(tx, heard)
        live, edits = [], []
        for account, said in heard:
            message = self._live(account, said, names, now)
            if said.is_echo:
                self._matched_to_send(tx, message, now)
            elif said.edited:
                edits.append(message)
            else:
                live.append(message)
        added = [
            self._completed(tx, message, now) if message.from_me or message.quoted else message
            for message in self._add(tx, live, Tombstones.load(tx))
        ]
        self._announce(tx, added)
        self._announce_media(tx, heard, added)
        for message in edits:
            self._edit(tx, message)
        return added

    def add_history(self, tx: Tx, account: str, items: Sequence[HistoryItem]) -> int:
        now = self._clock.now()
        groups = self._groups.among(tx, account, {item.chat for item in items})
        app, me = app_of(self._settings, account), login_store.self_ids(tx).get(account)
        items = [
            item.model_copy(update={"from_me": True}) if item.sender == me else item
            for item in items
        ]
        history = [
            HistoryArchived(
                **vars(item),
                **self._place(account, item, now),
                in_group=item.chat in groups,
                automated=app.is_automated(item.sender) or app.is_automated(item.chat),
                imported=True,
            )
            for item in items
        ]
        added = self._add(tx, history, Tombstones.load(tx))
        self._announce(tx, added)
        return len(added)

    def add_sends(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        """Archives what the outbox sent, since no endpoint reliably echoes a send."""
        tombstones = Tombstones.load(tx)
        sends = [
            s
            for s in sends
            if not tombstones.covers(s.account, s.answers, s.opened_at, chat=s.chat)
        ]
        echo_store.settle(tx, sends)
        if not (sent := [send for send in sends if send.state is SendState.SENT]):
            return
        self_ids = login_store.self_ids(tx)
        lines = [
            self._sent_line(tx, send, self_ids.get(send.account, send.account)) for send in sent
        ]
        added = self._add(tx, lines, tombstones)
        self._announce(tx, added)
        for line in lines:
            if len(added) < len(lines) and line not in added:
                store.set_origin(tx, line, line.origin, line.sources)

    def _edit(self, tx: Tx, message: MessageArchived) -> None:
        """Gives a message its new text. One that was never heard is archived as it now reads."""
        if added := self._add(tx, [message], Tombstones.load(tx)):
            self._announce(tx, added)
        elif stored := amendment_store.edit(tx, message):
            kept = {"origin": Origin(stored.origin), "sources": tuple(stored.sources or ())}
            self._journal.emit(tx, [_bounded(message.model_copy(update=kept))])

    def _place(self, account: str, said: Decoded | HistoryItem, now: datetime) -> dict[str, Any]:
        by_owner = said.from_me or said.sender in self._settings.accounts[account].owner_ids
        return {
            "account": account,
            "origin": Origin.OWNER if by_owner else Origin.OTHER,
            "archived_at": now,
        }

    def _live(
        self, account: str, said: Decoded, names: dict[tuple[str, ...], str], now: datetime
    ) -> MessageArchived:
        app = app_of(self._settings, account)
        fields = vars(said) | self._place(account, said, now)
        fields["starts_off"] = app.starts_off(said.chat)
        for id in said.unnamed_mentions:
            if name := names.get((account, said.chat, id)):
                end = app.after_mention
                fields["text"] = fields["text"].replace(f"@{id}{end}", f"@{name}{end}")
        if not said.sender_name:
            fields["sender_name"] = names.get((account, said.chat, said.sender), "")
        if (account, said.chat) in self._owner_chats:
            fields |= {"owner_chat": True, "automated": False}
            if (
                said.chat in (said.sender, app.bot_chat_prefix + said.sender)
                and not fields["in_group"]
            ):
                fields["origin"] = Origin.OWNER
        if said.from_bot:
            fields["origin"] = Origin.TWIN
        elif said.is_untyped:
            fields["origin"] = Origin.OTHER
        if said.media and said.kind in self._described and not said.edited:
            fields["describing"] = "transcribed" not in said.media.handle
        return MessageArchived(**fields, trace=f"{random.getrandbits(64):016x}")

    def _sent_line(self, tx: Tx, send: SendSettled, self_id: str) -> MessageArchived:
        return MessageArchived(
            id=send.message or send.send,
            account=send.account,
            chat=send.chat,
            sender=self_id,
            kind=send.kind,
            text=send.text,
            quotes=send.quotes,
            sticker=send.sticker,
            at=send.at,
            from_me=True,
            origin=Origin.OWNER if send.by_owner else Origin.TWIN,
            sent_for_owner=send.by_owner,
            in_group=self._groups.has(tx, send.account, send.chat),
            owner_chat=(send.account, send.chat) in self._owner_chats,
            archived_at=send.opened_at,
            sources=send.answers,
            trace=send.trace,
        )

    def _completed(self, tx: Tx, message: MessageArchived, now: datetime) -> MessageArchived:
        changes: dict[str, Any] = {}
        if message.quoted:
            changes = quote_store.resolve(tx, message.account, message.chat, message.quoted)
        if message.from_me:
            changes |= {"addresses_me": False} | self._matched_to_send(tx, message, now)
        return message.model_copy(update=changes)

    def _matched_to_send(self, tx: Tx, message: MessageArchived, now: datetime) -> dict[str, Any]:
        app = app_of(self._settings, message.account)
        if (send := echo_store.take_match(tx, app, message, now)) is None:
            return {}
        changes = {"origin": Origin.UNSURE, "sources": tuple(send.answers)}
        store.set_origin(tx, message, Origin.UNSURE, send.answers)
        self._journal.emit(tx, [SendEchoed(send=send.send, message=message.id)])
        return changes

    def _add(self, tx: Tx, batch: list[ArchivedT], tombstones: Tombstones) -> list[ArchivedT]:
        """Stores the messages that no erasure covers, and returns the new ones."""
        by_key: dict[tuple[str, ...], ArchivedT] = {}
        for message in batch:
            if not _predates_erasure(message, tombstones):
                by_key.setdefault((message.account, message.chat, message.id), message)
        new = store.insert_new(tx, by_key.values())
        return [message for key, message in by_key.items() if key in new]

    def _announce(self, tx: Tx, added: Sequence[MessageArchived | HistoryArchived]) -> None:
        self._journal.emit(tx, map(_bounded, contacts.without_remarks(tx, added)))
        if added:
            tx.after_commit(lambda: _report(added))

    def _announce_media(
        self, tx: Tx, heard: Sequence[Heard], added: Sequence[MessageArchived]
    ) -> None:
        media = {(account, said.chat, said.id): said.media for account, said in heard if said.media}
        events = [
            MediaHeard(**vars(message), size=found.size, handle=found.handle)
            for message in (added if media else ())
            if (found := media.get((message.account, message.chat, message.id)))
        ]
        self._journal.emit(tx, events)


def _missing_names(tx: Tx, heard: Sequence[Heard]) -> dict[tuple[str, ...], str]:
    """Returns the stored names of senders who came with none, as in a muted group."""
    unnamed: dict[str, set[tuple[str, str]]] = {}
    for account, said in heard:
        for person in (*said.unnamed_mentions, *(() if said.sender_name else (said.sender,))):
            unnamed.setdefault(account, set()).add((said.chat, person))
    return {
        (account, *speaker): name
        for account, speakers in unnamed.items()
        for speaker, name in contacts.names(tx, account, speakers).items()
    }


def _predates_erasure(message: ArchivedMessage, tombstones: Tombstones) -> bool:
    if not tombstones.erased_at:
        return False
    # An endpoint's times may be whole seconds, and a new message in the erasure's second must pass.
    said_by = message.at if message.imported else message.at.replace(microsecond=999_999)
    return tombstones.covers(
        message.account, (message.sender, message.chat, *message.sources), said_by
    )


def _bounded(message: MessageArchived | HistoryArchived) -> MessageArchived | HistoryArchived:
    if len(message.text) <= MAX_EVENT_TEXT_CHARS:
        return message
    return message.model_copy(update={"text": cut(message.text, MAX_EVENT_TEXT_CHARS)})


def _report(added: Sequence[ArchivedMessage]) -> None:
    accounts = [message.account for message in added]
    for account in set(accounts):
        archived.labels(account).inc(accounts.count(account))
    traces = [message.trace for message in added if isinstance(message, MessageArchived)]
    log.info("messages.archived", count=len(added), traces=traces)
