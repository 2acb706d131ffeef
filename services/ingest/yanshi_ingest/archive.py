"""Writes to the archive: callbacks, imported history, and what the twin itself sent."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from prometheus_client import Counter
from sqlalchemy import bindparam, select, update

from yanshi_contracts.messages import (
    MAX_EVENT_TEXT_CHARS,
    ArchivedMessage,
    HistoryArchived,
    HistoryItem,
    Message,
    MessageArchived,
    Origin,
    SendEchoed,
)
from yanshi_contracts.sends import SendSettled, SendState
from yanshi_ingest import echoes
from yanshi_ingest.decoders.decoded import Decoded
from yanshi_ingest.tables import logins, messages, undecoded
from yanshi_ingest.wechat_ids import is_automated, is_group
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import Tombstones
from yanshi_runtime.logs import Log
from yanshi_runtime.node import Node
from yanshi_runtime.text import cut

ArchivedT = TypeVar("ArchivedT", bound=ArchivedMessage)

_COLUMNS = ("account", *(Message.model_fields.keys() - {"sticker"}))
_LOGINS = select(logins)
_CLAIM_ECHO = (
    update(messages)
    .where(messages.c.account == bindparam("a"), messages.c.chat == bindparam("c"))
    .where(messages.c.id == bindparam("i"), messages.c.from_me)
)

log = Log("yanshi.ingest")
archived = Counter("yanshi_messages_archived", "Messages added to the archive.", ["account"])
kept_raw = Counter("yanshi_callbacks_undecoded", "Callbacks that were kept raw.", ["account"])


@dataclass(frozen=True, slots=True)
class Heard:
    account: str
    message: Decoded


@dataclass(frozen=True, slots=True)
class Raw:
    account: str
    reason: str
    payload: str


Callback = Heard | Raw


class Archive:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._self_ids: dict[str, str] = {}

    def add_callbacks(self, tx: Tx, callbacks: Sequence[Callback]) -> None:
        now = self._node.clock.now()
        tombstones = Tombstones.load(tx)
        self._keep_raw(tx, [each for each in callbacks if isinstance(each, Raw)], now)
        heard = [each for each in callbacks if isinstance(each, Heard)]
        self._note_logins(tx, heard)
        added = self._add(tx, [self._live(each, now) for each in heard], tombstones)
        self._announce(tx, [self._matched_to_send(tx, message, now) for message in added])

    def add_history(self, tx: Tx, account: str, items: Sequence[HistoryItem]) -> int:
        now = self._node.clock.now()
        history = [
            HistoryArchived(**vars(item), **self._place(account, item, now), imported=True)
            for item in items
        ]
        added = self._add(tx, history, Tombstones.load(tx))
        self._announce(tx, added)
        return len(added)

    def add_sends(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        """No endpoint reliably echoes a send, so the twin's lines come from the outbox."""
        tombstones = Tombstones.load(tx)
        sends = [s for s in sends if not tombstones.covers(s.account, s.answers, s.opened_at)]
        echoes.settle(tx, sends)
        if not (sent := [send for send in sends if send.state is SendState.SENT]):
            return
        self_ids = {login.account: login.self_id for login in tx.rows(_LOGINS)}
        lines = [self._twin_line(send, self_ids.get(send.account, send.account)) for send in sent]
        added = self._add(tx, lines, tombstones)
        self._announce(tx, added)
        for line in lines:
            if len(added) < len(lines) and line not in added:
                keys = {"a": line.account, "c": line.chat, "i": line.id}
                tx.execute(_CLAIM_ECHO, {**keys, "origin": Origin.TWIN, "sources": line.sources})

    def _place(self, account: str, said: Decoded | HistoryItem, now: datetime) -> dict[str, Any]:
        by_owner = said.from_me or said.sender in self._node.settings.accounts[account].owner_ids
        return {
            "account": account,
            "origin": Origin.OWNER if by_owner else Origin.OTHER,
            "in_group": is_group(said.chat),
            "automated": is_automated(said.sender),
            "archived_at": now,
        }

    def _live(self, heard: Heard, now: datetime) -> MessageArchived:
        return MessageArchived(
            **vars(heard.message),
            **self._place(heard.account, heard.message, now),
            trace=f"{random.getrandbits(64):016x}",
        )

    def _twin_line(self, send: SendSettled, self_id: str) -> MessageArchived:
        return MessageArchived(
            id=send.message or send.send,
            account=send.account,
            chat=send.chat,
            sender=self_id,
            text=send.text,
            at=send.at,
            from_me=True,
            origin=Origin.TWIN,
            in_group=is_group(send.chat),
            archived_at=send.opened_at,
            sources=send.answers,
            trace=send.trace,
        )

    def _matched_to_send(self, tx: Tx, message: MessageArchived, now: datetime) -> MessageArchived:
        if not message.from_me or (send := echoes.take_match(tx, message, now)) is None:
            return message
        changes = {"origin": Origin.UNSURE, "sources": tuple(send.answers)}
        tx.execute(
            _CLAIM_ECHO, {"a": message.account, "c": message.chat, "i": message.id, **changes}
        )
        self._node.journal.emit(tx, [SendEchoed(send=send.send, message=message.id)])
        return message.model_copy(update=changes)

    def _add(self, tx: Tx, batch: list[ArchivedT], tombstones: Tombstones) -> list[ArchivedT]:
        """Returns those that are new."""
        by_key: dict[tuple[str, ...], ArchivedT] = {}
        for message in batch:
            if not _predates_erasure(message, tombstones):
                by_key.setdefault((message.account, message.chat, message.id), message)
        rows = [
            {name: fields[name] for name in _COLUMNS} | {"sources": fields["sources"] or None}
            for fields in map(vars, by_key.values())
        ]
        new = set(map(tuple, tx.insert_new(messages, rows, "account", "chat", "id")))
        return [message for key, message in by_key.items() if key in new]

    def _announce(
        self, tx: Tx, added: Sequence[MessageArchived] | Sequence[HistoryArchived]
    ) -> None:
        self._node.journal.emit(tx, map(_bounded, added))
        if added:
            tx.after_commit(lambda: _report(added))

    def _note_logins(self, tx: Tx, heard: Sequence[Heard]) -> None:
        changed = {
            each.account: self_id
            for each in heard
            if (self_id := each.message.self_id) and self_id != self._self_ids.get(each.account)
        }
        if changed:
            tx.upsert(logins, [{"account": a, "self_id": i} for a, i in sorted(changed.items())])
            tx.after_commit(lambda: self._self_ids.update(changed))

    def _keep_raw(self, tx: Tx, raws: list[Raw], now: datetime) -> None:
        rows = [
            {
                "account": raw.account,
                "digest": hashlib.sha256(raw.payload.encode()).hexdigest(),
                "reason": raw.reason,
                "payload": raw.payload,
                "at": now,
            }
            for raw in raws
        ]
        for (account,) in tx.insert_new(undecoded, rows, "account"):
            tx.after_commit(kept_raw.labels(account).inc)


def _predates_erasure(message: ArchivedMessage, tombstones: Tombstones) -> bool:
    if not tombstones.erased_at:
        return False
    # WeChat's times are whole seconds, and a new message in the erasure's second must get through.
    said_by = message.at if message.imported else message.at.replace(microsecond=999_999)
    return tombstones.covers(message.account, (message.sender, message.chat), said_by)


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
