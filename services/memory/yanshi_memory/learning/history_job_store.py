"""Each chat's cursor and budget for learning from its imported history."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select, update

from yanshi_contracts.memory.studies import Study
from yanshi_memory.proposals.batch import BatchLine
from yanshi_memory.recall.audience import MESSAGE, chat_key_of
from yanshi_memory.tables import HistoryJobRow, evidence, history_jobs, items
from yanshi_runtime.database.transaction import Tx

_i, _s = items.c, history_jobs.c


def unlearnt(chat_key: int, after: int) -> Select[Any]:
    # Not bare, or SQLite sorts the whole chat for each batch instead of walking on by id.
    here = _i.room + 0 == chat_key
    return (
        select(*(_i[name] for name in BatchLine._fields))
        .where(here, _i.id > after, ~_i.live, _i.type == MESSAGE, _i.text != "")
        .order_by(_i.id)
    )


def has_unlearnt(tx: Tx, job: HistoryJobRow) -> bool:
    return tx.row(unlearnt(job.id, job.learnt_to).limit(1)) is not None


def progress(tx: Tx, account: str, chat: str) -> Study:
    row = tx.row(select(history_jobs).where(_s.id == chat_key_of(account, chat)))
    waiting = unlearnt(chat_key_of(account, chat), row.learnt_to if row else 0).order_by(None)
    return Study(waiting=tx.count(waiting.subquery()), **(row._asdict() if row else {}))


def grant(tx: Tx, account: str, chat: str, tokens: int, now: datetime) -> None:
    tx.insert_new(
        history_jobs, [{"id": chat_key_of(account, chat), "account": account, "chat": chat}]
    )
    granted = {"tokens_left": tokens, "due_at": now, "error": "", "error_phrase": None}
    tx.execute(update(history_jobs).where(_s.id == chat_key_of(account, chat)).values(granted))


def resume(tx: Tx, chat_keys: Collection[int], now: datetime) -> bool:
    idle = update(history_jobs).where(_s.id.in_(chat_keys), _s.due_at.is_(None), _s.tokens_left > 0)
    return tx.execute(idle.values(due_at=now)).rowcount > 0


def tokens_left(tx: Tx, chat_key: int) -> int:
    return int(tx.scalar(select(_s.tokens_left).where(_s.id == chat_key)))


def spend(tx: Tx, chat_key: int, tokens: int) -> None:
    left = max(0, tokens_left(tx, chat_key) - tokens)
    spent = _s.tokens_spent + tokens
    tx.execute(
        update(history_jobs).where(_s.id == chat_key).values(tokens_left=left, tokens_spent=spent)
    )


def last_shown_ms(tx: Tx, memory: str) -> int | None:
    """When the latest message behind a memory was said."""
    shown = select(func.max(_i.at_ms)).join_from(evidence, items, evidence.c.item == _i.id)
    latest: int | None = tx.scalar(shown.where(evidence.c.memory == memory))
    return latest
