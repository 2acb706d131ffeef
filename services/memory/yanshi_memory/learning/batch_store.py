"""Each chat's cursor, and the messages that lie behind it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, literal_column, or_, select, update

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, Mode
from yanshi_contracts.memory.memories import ChatLearning, Kind, State
from yanshi_memory.items.chat_store import IS_ON, blocked_in, in_force
from yanshi_memory.items.times import to_ms
from yanshi_memory.proposals.batch import Batch, BatchLine, KnownMemory
from yanshi_memory.proposals.known import MAX_CONSIDERED, shown_with
from yanshi_memory.proposals.prompts import MAX_LINE_CHARS
from yanshi_memory.recall import store as candidates
from yanshi_memory.recall.audience import PUBLIC, chat_key_of
from yanshi_memory.recall.query import names_in
from yanshi_memory.recall.terms import fold
from yanshi_memory.tables import chats, items, memories
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure

MAX_LINES = 100
MAX_CHARS = 6000

_i, _c, _m = items.c, chats.c, memories.c
# Spelt as the partial index has it.
_LIVE: ColumnElement[bool] = literal_column("live")
_SETTINGS = select(
    _c.account,
    _c.chat,
    _c.learnt_to,
    in_force("mode").label("mode"),
    in_force("persona").label("persona"),
).where(_c.id == bindparam("chat_key"), IS_ON)


class _ChatInForce:
    account: str
    chat: str
    learnt_to: int
    mode: str | None
    persona: str | None


def _unlearnt(*columns: Any, chat_key: Any = _c.id, after: Any = _c.learnt_to) -> Select[Any]:
    return select(*columns).where(_i.room == chat_key, _LIVE, _i.id > after, _i.text != "")


_NEXT_LIVE = (
    _unlearnt(
        *(_i[name] for name in BatchLine._fields),
        chat_key=bindparam("chat_key"),
        after=bindparam("after"),
    )
    .order_by(_i.id)
    .limit(MAX_LINES)
)
_WAITING = select(func.count()).select_from(_NEXT_LIVE.with_only_columns(_i.id).subquery())
_KNOWN = (
    select(*(_m[name] for name in KnownMemory._fields))
    .where(
        _m.room == bindparam("chat_key"),
        _m.state == State.ACTIVE.value,
        _m.kind != Kind.RELATIONSHIP.value,
        or_(_m.person.is_(None), _m.person.in_(bindparam("people", expanding=True))),
    )
    .order_by(_m.kind != Kind.PROMISE.value, _m.seq.desc())
    .limit(MAX_CONSIDERED)
)
_IDS: Any = bindparam("ids", expanding=True)
_LINES_LEFT = select(func.count()).where(_i.id.in_(_IDS), _i.text != "")
_MEMORIES_LEFT = select(func.count()).where(_m.id.in_(_IDS), _m.state == State.ACTIVE.value)
_AT = bindparam("at", type_=_c.due_at.type)
_MAKE_DUE = (
    update(chats)
    .where(_c.id == bindparam("chat_key"), or_(_c.due_at.is_(None), _c.due_at > _AT))
    .values(due_at=_AT)
)
_READY_TO_LEARN = select(_c.id).where(
    _c.account == bindparam("account"),
    _c.due_at.is_(None),
    IS_ON,
    or_(
        _unlearnt(_i.id).limit(1).offset(bindparam("others")).scalar_subquery().is_not(None),
        _unlearnt(_i.heard_ms).order_by(_i.id).limit(1).scalar_subquery() < bindparam("digest_ms"),
    ),
)


def ready_to_learn(tx: Tx, account: str, size: int, digest_ms: int) -> list[int]:
    """The chats with a full batch, or with anything from before the last digest."""
    return [
        id
        for (id,) in tx.rows(_READY_TO_LEARN, account=account, others=size - 1, digest_ms=digest_ms)
    ]


def make_due(tx: Tx, due: Mapping[int, datetime]) -> None:
    """Sets when each chat is due. A chat that is due sooner keeps its place in the queue."""
    tx.execute(_MAKE_DUE, [{"chat_key": chat_key, "at": at} for chat_key, at in due.items()])


def start_from(tx: Tx, chat_keys: Sequence[int], at: datetime) -> None:
    """Moves each cursor past what was said while its chat was `off`."""
    last_before = _unlearnt(_i.id).where(_i.heard_ms < to_ms(at)).order_by(_i.id.desc()).limit(1)
    cursor = func.coalesce(last_before.scalar_subquery(), _c.learnt_to)
    tx.execute(update(chats).where(_c.id.in_(chat_keys)).values(learnt_to=cursor))


def waiting(tx: Tx, chat_key: int, after: int) -> int:
    return int(tx.scalar(_WAITING, chat_key=chat_key, after=after))


def progress(tx: Tx, account: str) -> list[ChatLearning]:
    count = _unlearnt(func.count(_i.id)).scalar_subquery().label("waiting")
    rows = tx.rows(
        select(chats, count).where(
            _c.account == account, IS_ON, _c.chat.not_in((ACCOUNT_DEFAULTS, PUBLIC))
        )
    )
    return [ChatLearning(**row._mapping) for row in rows]


def next_batch(
    tx: Tx, chat_key: int, zone: tzinfo | None, unlearnt: Select[Any] | None = None
) -> Batch | None:
    """Returns the next batch of live messages, unless `unlearnt` selects others."""
    if (chat := tx.row_as(_ChatInForce, _SETTINGS, chat_key=chat_key)) is None:
        return None
    if unlearnt is None:
        rows = tx.rows(_NEXT_LIVE, chat_key=chat_key, after=chat.learnt_to)
    else:
        rows = tx.rows(unlearnt.limit(MAX_LINES))
    lines: list[BatchLine] = []
    chars = last = 0
    blocked = blocked_in(tx, chat.account, chat.chat)
    for row in rows:
        if chars >= MAX_CHARS:
            break
        last = row.id
        if blocked.isdisjoint((row.sender, *(row.sources or ()))):
            lines.append(BatchLine(*row))
            chars += min(len(row.text), MAX_LINE_CHARS)
    if not last:
        return None
    names = candidates.names_in(tx, chat_key)
    spoken_of = {person for _, person in names_in(fold(" ".join(x.text for x in lines)), names)}
    spoken_of -= blocked | {line.sender for line in lines if line.from_me}
    people = {person: name for name, person in names if person in spoken_of}
    people |= {line.sender: line.sender_name for line in lines if not line.from_me}
    known = tx.rows(_KNOWN, chat_key=chat_key, people=list(people))
    return Batch(
        account=chat.account,
        chat=chat.chat,
        in_group=candidates.is_group(tx, chat_key),
        persona=_speaking_persona(chat),
        zone=zone,
        lines=tuple(lines),
        last=last,
        people=people,
        known=shown_with(lines, [KnownMemory(*row) for row in known]),
    )


def is_still_valid(tx: Tx, batch: Batch) -> bool:
    """Whether all that the models were shown is still there, and may still be shown."""
    hold_off_erasure(tx)
    chat_key = chat_key_of(batch.account, batch.chat)
    chat = tx.row_as(_ChatInForce, _SETTINGS, chat_key=chat_key)
    named = {person for _, person in candidates.names_in(tx, chat_key)}
    lines, known = [line.id for line in batch.lines], [each.id for each in batch.known]
    return (
        chat is not None
        and _speaking_persona(chat) == batch.persona
        and blocked_in(tx, batch.account, batch.chat).isdisjoint(batch.people)
        and tx.scalar(_LINES_LEFT, ids=lines) == len(lines)
        and tx.scalar(_MEMORIES_LEFT, ids=known) == len(known)
        and batch.people.keys() <= named | {line.sender for line in batch.lines}
    )


def _speaking_persona(chat: _ChatInForce) -> str | None:
    return None if chat.mode == Mode.LISTEN else chat.persona
