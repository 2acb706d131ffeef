"""Tombstones: each insert checks them, so an erasure also beats whatever was in flight."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from sqlalchemy import select, update

from yanshi_contracts.erasure import PersonErased
from yanshi_contracts.messages import ArchivedMessage
from yanshi_contracts.recall import Recalled
from yanshi_runtime.database.tables import holds, set_aside, tombstones
from yanshi_runtime.database.transaction import Tx

_LOCK = "erasure"
_ALL = select(tombstones)

People = dict[str, datetime]
"""Whose words something holds, and when the earliest of each one's were heard."""


def together(*groups: Mapping[str, datetime]) -> People:
    everyone: People = {}
    for group in groups:
        for person, heard_at in group.items():
            everyone[person] = min(heard_at, everyone.get(person, heard_at))
    return everyone


def people_behind(item: Recalled) -> People:
    return dict.fromkeys(filter(None, (item.sender, *item.sources)), item.heard_at or item.at)


class Tombstones:
    def __init__(self, erased_at: Mapping[tuple[str, str], datetime]) -> None:
        self.erased_at = erased_at

    @staticmethod
    def load(tx: Tx) -> "Tombstones":
        """No erasure commits between this and the end of the transaction. Call it first."""
        if Tombstones not in tx.shared:
            tx.lock_shared(_LOCK)
            tx.shared[Tombstones] = Tombstones({(r.account, r.person): r.at for r in tx.rows(_ALL)})
        loaded: Tombstones = tx.shared[Tombstones]
        return loaded

    def covers(
        self, account: str, people: Iterable[str], heard_at: datetime, *, chat: str = ""
    ) -> bool:
        """Whether words heard from any of these people at that time were erased since.

        Give the `chat` that is to hold them: an owner's chat also quotes other accounts' people.
        """
        return bool(self.erased_at) and any(
            (erased_at := self.erased_at.get((scope, person))) and heard_at <= erased_at
            for person in people
            for scope in (account, f"{account}/{chat}")
        )

    def covers_any(self, account: str, people: Mapping[str, datetime], *, chat: str = "") -> bool:
        return bool(self.erased_at) and any(
            self.covers(account, [person], heard_at, chat=chat)
            for person, heard_at in people.items()
        )

    def covers_message(self, message: ArchivedMessage) -> bool:
        # A private chat has its person's id, and both of its sides go.
        people = (message.sender, message.chat, *message.sources)
        return self.covers(message.account, people, message.archived_at, chat=message.chat)


def bury(tx: Tx, erased: PersonErased) -> bool:
    """Leave a tombstone. False if this erasure was carried out before."""
    tx.lock([_LOCK])
    if Tombstones.load(tx).covers(erased.account, [erased.person], erased.at):
        return False
    tx.upsert(tombstones, [erased.model_dump()])
    del tx.shared[Tombstones]
    tx.execute(
        update(set_aside).where(holds(set_aside.c.payload, erased.person)).values(payload="")
    )
    return True
