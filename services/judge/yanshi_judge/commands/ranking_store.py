"""The members who have opted out of a group's rankings."""

from sqlalchemy import delete, select

from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.tables import unranked
from yanshi_runtime.database.transaction import Tx


def opted_out(tx: Tx, key: ChatKey) -> set[str]:
    return {person for (person,) in tx.rows(select(unranked.c.person).filter_by(**place(key)))}


def opt_out(tx: Tx, key: ChatKey, person: str) -> None:
    tx.insert_new(unranked, [place(key) | {"person": person}])


def opt_in(tx: Tx, key: ChatKey, person: str) -> None:
    tx.execute(delete(unranked).filter_by(**place(key), person=person))
