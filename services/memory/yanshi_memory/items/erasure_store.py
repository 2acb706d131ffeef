"""Carries out the parts of an act of privacy that the tables' declarations do not cover."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import delete, func, or_, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.ingest.messages import Origin
from yanshi_memory.items import store as item_store
from yanshi_memory.items.times import to_ms
from yanshi_memory.memories import relationship_store
from yanshi_memory.memories import store as memory_store
from yanshi_memory.recall.audience import MESSAGE, chat_key_of
from yanshi_memory.tables import MemoryRow, chats, items, memories, names
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.erasure.repeats import repeats

ACTS_ON_A_PERSON = (Act.ERASURE, Act.FORGET)


def begin(withdraw: Withdraw, tx: Tx, act: WordsWithdrawn) -> None:
    if act.message:
        purge = act.kind is Act.ERASURE
        item_store.withdraw(tx, act.account, act.chat, act.message, act.at, purge=purge)
        withdraw(tx, deleting_unfounded(tx, act.at))
    elif act.memory:
        named = (memories.c.account == act.account, memories.c.id == act.memory)
        if not tx.count(memories, *named):
            _pass_over_evidence(tx, act)
        memory_store.remove(tx, *named)


def _pass_over_evidence(tx: Tx, act: WordsWithdrawn) -> None:
    """Moves the cursor past a deleted memory's evidence, which an old backup would learn again."""
    here = chat_key_of(act.account, act.chat)
    heard = (items.c.room == here, items.c.live, items.c.heard_ms <= to_ms(act.at))
    if last := tx.scalar(select(func.max(items.c.id)).where(*heard)):
        behind = update(chats).where(chats.c.id == here, chats.c.learnt_to < last)
        tx.execute(behind.values(learnt_to=last))


def finish(tx: Tx, act: WordsWithdrawn) -> None:
    if act.kind in ACTS_ON_A_PERSON and act.person and not act.chat:
        relationship_store.remove(tx, act.account, act.person)
        chat_keys = select(chats.c.id).where(chats.c.account == act.account)
        named = or_(
            names.c.person == act.person, names.c.room == chat_key_of(act.account, act.person)
        )
        tx.execute(delete(names).where(named, names.c.room.in_(chat_keys)))


def forgetting(account: str, person: str, now: datetime) -> WordsWithdrawn:
    return WordsWithdrawn(kind=Act.FORGET, account=account, person=person, at=now)


def deleting(tx: Tx, account: str, id: str, now: datetime) -> list[WordsWithdrawn]:
    """Returns the acts that delete a memory, those that it superseded, and the twin's echoes."""
    versions = memory_store.history(tx, account, id)
    place = [row.id for row in versions].index(id)
    return _deleting(tx, versions[place:], now)


def deleting_unfounded(tx: Tx, now: datetime) -> list[WordsWithdrawn]:
    """Returns the acts that delete each memory whose evidence was just taken back."""
    return [act for row in memory_store.unfounded(tx) for act in _deleting(tx, [row], now)]


def _deleting(tx: Tx, deleted: Sequence[MemoryRow], now: datetime) -> list[WordsWithdrawn]:
    account = deleted[0].account
    act = partial(WordsWithdrawn, kind=Act.DELETE_MEMORY, account=account, at=now)
    i, people = items.c, {person for row in deleted for person in row.people}
    twins = select(i.chat, i.key, i.text).where(
        i.room.in_(select(chats.c.id).where(chats.c.account == account)),
        i.type == MESSAGE,
        i.at_ms >= min(row.heard_ms for row in deleted),
        i.origin.in_([Origin.TWIN.value, Origin.UNSURE.value]),
        or_(*(json_contains(i.sources, person) for person in people), i.room == deleted[0].room),
    )
    echoes = [
        act(chat=said.chat, message=said.key)
        for said in tx.rows(twins)
        if any(repeats(said.text, row.text) for row in deleted)
    ]
    return [*(act(chat=row.chat, memory=row.id) for row in deleted), *echoes]
