"""Reads a few lines of each import and live chat in a period, for a file to be compared with."""

from typing import Any

from sqlalchemy import select

from yanshi_contracts.ingest.history import NO_LIVE_CHAT, StoredLine
from yanshi_contracts.ingest.imports import Certainty, ListedImport, Sample, Samples
from yanshi_contracts.ingest.messages import Kind
from yanshi_ingest.browsing.chat_store import every_chat
from yanshi_ingest.imports import record_store, store
from yanshi_ingest.imports.store import LineFilter, moment
from yanshi_ingest.tables import imports, logins, messages
from yanshi_runtime.database.transaction import Tx

_STRETCH_LINES = 30
_SAMPLES_AT_ONCE = 200
_i, _m = imports.c, messages.c


def samples(tx: Tx, period: LineFilter, fingerprint: str, skip: int) -> Samples:
    """Returns a page of samples. A file that names its chat has no need of most other chats'."""
    tx.expect_slow()
    account, named = period.account, period.chat
    shown = record_store.listing(account).order_by(_i.seq)
    near = shown.where(_i.first_at < moment(period.until), _i.last_at >= moment(period.since))
    if named:
        near = near.where((_i.chat == named) | (_i.certainty != Certainty.CERTAIN.value))
    sources: list[tuple[str, ListedImport | None]] = [
        (each.chat, each) for each in _listed(tx, near)
    ]
    chats = [named] if named else [chat for (chat,) in tx.rows(select(every_chat(account))) if chat]
    sources += [(chat, None) for chat in sorted(chats) if not chat.startswith(NO_LIVE_CHAT)]
    end = skip + _SAMPLES_AT_ONCE
    return Samples(
        items=[
            Sample(chat=chat, held_by=record, stretches=stretches)
            for chat, record in sources[skip:end]
            if (stretches := _both_ends(tx, period._replace(chat=chat), record))
        ],
        next=str(end) if end < len(sources) else None,
        same_file=_listed(tx, shown.where(_i.fingerprint == fingerprint)),
        erased_chat=record_store.erased_chat(tx, account, fingerprint),
        own_name=tx.scalar(select(logins.c.self_name).where(logins.c.account == account)),
    )


def _listed(tx: Tx, query: Any) -> list[ListedImport]:
    return [record_store.listed(**row._mapping) for row in tx.rows(query)]


def _both_ends(tx: Tx, period: LineFilter, record: ListedImport | None) -> list[list[StoredLine]]:
    whose = period._replace(held_by=int(record.id)) if record else period._replace(is_live=True)
    since, until = moment(period.since), moment(period.until)
    if record and record.first_at and record.last_at:
        # A line that it shares may be dated elsewhere in the same minute.
        since = max(since, record.first_at.replace(second=0))
        until = min(until, moment(int(record.last_at.timestamp()) + 60))
    texts = store.brief(whose).where(_m.chat == period.chat, _m.kind == Kind.TEXT.value)
    texts = texts.where(_m.at >= since, _m.at < until).limit(_STRETCH_LINES)
    ends: list[Any] = [tx.rows(texts.order_by(_m.at))]
    if len(ends[0]) == _STRETCH_LINES:
        ends.append(tx.rows(texts.order_by(_m.at.desc()))[::-1])
    return [[row[:-1] for row in rows] for rows in ends if rows]
