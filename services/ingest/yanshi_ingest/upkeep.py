"""Ingest's part in erasure, retention and the audit."""

from datetime import datetime, timedelta

from sqlalchemy import delete, func, or_, select, update

from yanshi_contracts.audit import Gap, Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_ingest.history import announcer
from yanshi_ingest.tables import contacts, expected, gaps, messages, undecoded
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.marks import get_mark, set_mark
from yanshi_runtime.owner_chat import within_reach
from yanshi_runtime.settings.root import Settings

HEARTBEAT = timedelta(seconds=20)
_SHORTEST_GAP = 3 * HEARTBEAT
_AWAKE = "awake"


def erase(settings: Settings, tx: Tx, erased: PersonErased) -> None:
    person, m = erased.person, messages.c
    theirs = or_(m.sender == person, m.chat == person, holds(m.sources, person))
    tx.execute(
        update(messages)
        .where(within_reach(settings, erased.account, messages), theirs)
        .values(text="", sender_name="", sticker=None, media=None, erased_at=erased.at)
    )
    tx.execute(
        delete(expected).where(
            within_reach(settings, erased.account, expected),
            or_(expected.c.chat == person, holds(expected.c.answers, person)),
        )
    )
    tx.execute(
        delete(contacts).where(contacts.c.account == erased.account, contacts.c.id == person)
    )
    names_them = func.replace(undecoded.c.payload, person, "") != undecoded.c.payload
    tx.execute(
        update(undecoded)
        .where(undecoded.c.account == erased.account, names_them)
        .values(payload="")
    )


def blank_old(tx: Tx, before: datetime) -> int:
    old = select(undecoded.c.seq).where(undecoded.c.at < before, undecoded.c.payload != "")
    blank = update(undecoded).where(undecoded.c.seq.in_(old.limit(1000))).values(payload="")
    return tx.execute(blank).rowcount


def note_awake(tx: Tx, now: datetime) -> None:
    last = get_mark(tx, _AWAKE)
    if last is not None and now - last > _SHORTEST_GAP:
        tx.insert_new(gaps, [{"start": last, "end": now}])
    set_mark(tx, _AWAKE, now)


def standing(tx: Tx) -> Standing:
    latest_gaps = tx.rows(select(gaps).order_by(gaps.c.start.desc()).limit(10))
    return Standing(
        backlog=announcer.backlog(tx),
        archived=tx.count(messages) - tx.count(messages, messages.c.erased_at.is_not(None)),
        undecoded=tx.count(undecoded),
        gaps=tuple(Gap(**gap._mapping) for gap in latest_gaps),
    )
