"""Diaries in SQL."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Select, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.responder.diary import Item
from yanshi_responder.tables import DiaryRow, diaries
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx


def is_written(account: str, day: date, tx: Tx) -> bool:
    return tx.count(diaries, diaries.c.account == account, diaries.c.day == day) > 0


def items_since(tx: Tx, account: str, day: date) -> list[Item]:
    lately = select(diaries).where(diaries.c.account == account, diaries.c.day >= day)
    return [item for diary in tx.rows_as(DiaryRow, lately) for item in _items_of(diary)]


def add(tx: Tx, account: str, day: date, items: Sequence[Item]) -> bool:
    """Stores a day's diary. Returns False if that day has one already."""
    row = {"account": account, "day": day, "items": items, "people": _people_in(items)}
    return bool(tx.insert_new(diaries, [row], "day"))


def of_account(account: str) -> Select[*tuple[Any, ...]]:
    return select(diaries).filter_by(account=account).where(diaries.c.people.is_not(None))


def remove_withdrawn(tx: Tx, act: WordsWithdrawn) -> None:
    """Takes the items that rest on withdrawn words out of every diary."""
    if act.kind is Act.BLOCK or act.memory:
        return
    named = json_contains(diaries.c["items"], act.person or act.message)
    query = select(diaries).where(diaries.c.account == act.account, named)
    for diary in tx.rows_as(DiaryRow, query):
        kept = [item for item in _items_of(diary) if not _rests_on(item, act)]
        rest = update(diaries).where(diaries.c.seq == diary.seq)
        tx.execute(rest.values(items=kept or None, people=_people_in(kept) or None))


def _items_of(diary: DiaryRow) -> list[Item]:
    return [Item.model_validate(each) for each in diary.items or ()]


def _people_in(items: Sequence[Item]) -> list[str]:
    return sorted({person for item in items for person in item.people})


def _rests_on(item: Item, act: WordsWithdrawn) -> bool:
    if act.chat not in ("", item.chat):
        return False
    heard_at = item.people.get(act.person)
    return act.message in item.messages or (heard_at is not None and heard_at <= act.at)
