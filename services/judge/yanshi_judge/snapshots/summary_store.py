"""Each chat's summary in SQL."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, select

from yanshi_judge.chats.store import ChatKey, place, put_state
from yanshi_judge.messages import store as lines
from yanshi_judge.tables import chats, summaries
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import People

_PLACE: dict[str, Any] = {"account": bindparam("account"), "chat": bindparam("chat")}
_CUT_AT = select(chats.c.cut_at).filter_by(**_PLACE)
_SUMMARY = select(summaries.c.text, summaries.c.people).filter_by(**_PLACE)


@dataclass(frozen=True)
class Summary:
    text: str = ""
    people: People = field(default_factory=dict)


def summary_of(tx: Tx, key: ChatKey) -> Summary:
    row = tx.row(_SUMMARY, **place(key))
    if row is None:
        return Summary()
    return Summary(row.text, {who: datetime.fromisoformat(at) for who, at in row.people.items()})


def keep(tx: Tx, key: ChatKey, summary: Summary, now: datetime) -> None:
    people = {person: at.isoformat() for person, at in summary.people.items()}
    tx.upsert(summaries, [place(key) | {"text": summary.text, "people": people, "at": now}])


def drop_if_it_covers(tx: Tx, key: ChatKey, message: str) -> None:
    cut_at = tx.scalar(_CUT_AT, **place(key))
    if cut_at and (line := lines.one(tx, key, message)) and line.seq <= cut_at:
        tx.execute(delete(summaries).filter_by(**place(key)))


def start_afresh(tx: Tx, key: ChatKey, message: str) -> None:
    """Keeps this line, the earlier ones and their summary out of all later prompts."""
    if line := lines.one(tx, key, message):
        tx.execute(delete(summaries).filter_by(**place(key)))
        put_state(tx, key, cut_at=line.seq)
