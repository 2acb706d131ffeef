"""Tombstones: each insert checks them, so an erasure also beats whatever was in flight."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from sqlalchemy import ColumnElement, bindparam, or_, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.ingest.messages import ArchivedMessage
from yanshi_contracts.memory.recall import Recalled
from yanshi_runtime.database.tables import TombstoneRow, tombstones
from yanshi_runtime.database.transaction import Tx

_LOCK = "erasure"
_t = tombstones.c
_KEY = tuple(column.name for column in tombstones.primary_key)
_OF_PEOPLE = select(tombstones).where(
    _t.message == "", or_(_t.kind == Act.ERASURE.value, _t.kind == Act.FORGET.value)
)
_WHEN = select(_t.at).where(*(_t[name] == bindparam(name) for name in _KEY))
_UNFINISHED = select(tombstones).where(_t.finished_at.is_(None))
_SINCE = _UNFINISHED.union_all(select(tombstones).where(_t.finished_at >= bindparam("since")))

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
    """Who was erased, and when."""

    def __init__(self, acts: Sequence[WordsWithdrawn], *, kinds: Collection[Act]) -> None:
        self._acts = acts
        self._at = {
            (act.account, act.chat, act.person): act.at
            for act in sorted(acts, key=lambda act: act.at)
            if act.kind in kinds
        }
        self.erased_at = {(a, person): at for (a, chat, person), at in self._at.items() if not chat}

    @cached_property
    def or_forgotten(self) -> "Tombstones":
        """Adds the people who asked to be forgotten, for whatever a model may be shown."""
        return Tombstones(self._acts, kinds=(Act.ERASURE, Act.FORGET))

    @staticmethod
    def load(tx: Tx) -> "Tombstones":
        """Reads the tombstones, and holds off erasure until the commit. Call it first."""
        if Tombstones not in tx.shared:
            tx.lock_shared(_LOCK)
            acts = [_act(row) for row in tx.rows_as(TombstoneRow, _OF_PEOPLE)]
            tx.shared[Tombstones] = Tombstones(acts, kinds=(Act.ERASURE,))
        loaded: Tombstones = tx.shared[Tombstones]
        return loaded

    def covers(
        self, account: str, people: Iterable[str], heard_at: datetime, *, chat: str = ""
    ) -> bool:
        """Whether words heard from any of these people at that time were erased since.

        Give the `chat` that is to hold them: an owner's chat also quotes other accounts' people.
        """
        return bool(self._at) and any(
            (erased_at := self._at.get((account, scope, person))) and heard_at <= erased_at
            for person in people
            for scope in ("", chat)
        )

    def covers_any(self, account: str, people: Mapping[str, datetime], *, chat: str = "") -> bool:
        return bool(self._at) and any(
            self.covers(account, [person], heard_at, chat=chat)
            for person, heard_at in people.items()
        )

    def covers_message(self, message: ArchivedMessage) -> bool:
        # A private chat has its person's id, and both of its sides go.
        people = (message.sender, message.chat, *message.sources)
        return self.covers(message.account, people, message.archived_at, chat=message.chat)


def hold_off_erasure(tx: Tx) -> None:
    """Keeps any erasure from committing until this transaction ends. Call it first."""
    Tombstones.load(tx)


def add_tombstone(tx: Tx, act: WordsWithdrawn) -> bool:
    """Leaves a tombstone. False if the act was carried out before."""
    if act.person:
        tx.lock([_LOCK])
    else:
        Tombstones.load(tx)
    if was_carried_out(tx, act):
        return False
    tx.upsert(tombstones, [_key(act) | {"at": act.at, "finished_at": None}])
    if act.person:
        tx.shared.pop(Tombstones, None)
    return True


def was_carried_out(tx: Tx, act: WordsWithdrawn) -> bool:
    """Returns whether the act is done. Only a person can say more, and be erased again."""
    earlier = tx.scalar(_WHEN, **_key(act))
    return earlier is not None and (act.at <= earlier or not act.person)


def unfinished(tx: Tx) -> list[WordsWithdrawn]:
    return sorted(map(_act, tx.rows_as(TombstoneRow, _UNFINISHED)), key=lambda act: act.at)


def mark_finished(tx: Tx, act: WordsWithdrawn, now: datetime) -> None:
    tx.execute(update(tombstones).filter_by(**_key(act), at=act.at).values(finished_at=now))


def acts_since(tx: Tx, since: datetime) -> list[tuple[WordsWithdrawn, datetime | None]]:
    """Returns each act that had not finished by that time, and when it did."""
    return [(_act(row), row.finished_at) for row in tx.rows_as(TombstoneRow, _SINCE, since=since)]


def is_withdrawn(
    account: ColumnElement[str], chat: ColumnElement[str], message: ColumnElement[str]
) -> ColumnElement[bool]:
    """Whether an act names this very message."""
    named = (_t.message == message, _t.account == account, _t.chat == chat)
    return select(_t.message).where(*named).exists()


def _key(act: WordsWithdrawn) -> dict[str, str]:
    return act.model_dump(mode="json", include=set(_KEY))


def _act(row: TombstoneRow) -> WordsWithdrawn:
    return WordsWithdrawn.model_construct(
        kind=Act(row.kind),
        account=row.account,
        chat=row.chat,
        person=row.person,
        message=row.message,
        memory=row.memory,
        at=row.at,
    )
