"""The inbox's items and numbers in SQL."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from prometheus_client import Counter
from sqlalchemy import ColumnElement, Select, func, select, update

from yanshi_contracts.judge.owner.inbox import (
    Closing,
    ItemCause,
    ItemKind,
    ItemNumber,
    ReserveNumber,
)
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.inbox.joining import MAX_MESSAGES, Matter
from yanshi_judge.tables import InboxItemRow, drafts, inbox_items, inbox_numbers
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition

opened = Counter("yanshi_inbox_opened", "Items that the inbox gained.", ["account", "kind"])
closed = Counter("yanshi_inbox_closed", "Items that were closed, by how.", ["account", "how"])

_LATEST_IN_A_CHAT = 20
_AT_ONCE = 200

_i = inbox_items.c
IS_OPEN = _i.closed_as.is_(None)
_ALL = select(inbox_items)
_TIMERS = (_i.tell_at, _i.alert_at, _i.lapse_at)
_NO_TIMERS = {timer.name: None for timer in _TIMERS}
_NEXT_DUE = select(*(select(func.min(t)).where(t.is_not(None)).scalar_subquery() for t in _TIMERS))


def next_number(tx: Tx, *, above: int = 0) -> int:
    """Takes a number that was never used, and never will be again."""
    tx.insert_new(inbox_numbers, [{"id": 1, "last": 0}])
    last = inbox_numbers.c.last
    tx.execute(update(inbox_numbers).where(last < above).values(last=above))
    return int(tx.scalar(update(inbox_numbers).values(last=last + 1).returning(last)))


def reserve_number(asked: ReserveNumber, tx: Tx) -> ItemNumber:
    return ItemNumber(number=next_number(tx, above=asked.above))


def add(tx: Tx, number: int, matter: Matter, now: datetime, *, tell_at: datetime | None) -> bool:
    """Stores a new item. Returns False if the number has one already."""
    row = {
        "seq": number,
        **place(matter.key),
        "kind": matter.kind,
        "cause": matter.cause,
        "messages": list(matter.messages)[-MAX_MESSAGES:],
        "people": list(matter.people),
        "run": matter.run,
        "occasion": matter.occasion,
        "detail": matter.detail,
        "attachment": matter.attachment,
        "tool": matter.tool,
        "becomes": matter.becomes,
        "version": 1,
        "heard_at": matter.heard_at,
        "at": now,
        "updated_at": now,
        "lapse_at": matter.expires_at,
        "tell_at": tell_at,
        "alerts": 0,
    }
    is_new = bool(tx.insert_new(inbox_items, [row], "seq"))
    if is_new:
        tx.after_commit(opened.labels(matter.key[0], matter.kind).inc)
    return is_new


def join(tx: Tx, item: InboxItemRow, matter: Matter, now: datetime, *, retell: bool) -> None:
    """Adds the matter's lines, people and detail to an open item."""
    messages = list(dict.fromkeys([*item.messages, *matter.messages]))[-MAX_MESSAGES:]
    _change(
        tx,
        item.seq,
        messages=messages,
        people=list(dict.fromkeys([*item.people, *matter.people])),
        detail=matter.detail or item.detail,
        run=matter.run or item.run,
        heard_at=max(item.heard_at, matter.heard_at),
        updated_at=now,
        version=_i.version + 1 if messages != item.messages else _i.version,
        tell_at=now if retell else _i.tell_at,
    )


def change_kind(
    tx: Tx,
    number: int,
    kind: ItemKind,
    cause: ItemCause,
    *,
    lapse_at: datetime | None = None,
    becomes: ItemKind | None = None,
) -> None:
    _change(
        tx,
        number,
        kind=kind,
        cause=cause,
        lapse_at=lapse_at,
        becomes=becomes,
        version=_i.version + 1,
    )


def set_alerts(tx: Tx, number: int, *, sent: int, next_at: datetime | None) -> None:
    _change(tx, number, alerts=sent, alert_at=next_at)


def close(
    tx: Tx, how: Closing, now: datetime | ColumnElement[datetime], *conditions: Condition
) -> None:
    """Closes the matching items that are open. A draft among them can no longer be sent."""
    closing = update(inbox_items).where(IS_OPEN, *conditions)
    closing = closing.values(closed_as=how, closed_at=now, **_NO_TIMERS)
    for item in tx.rows(closing.returning(_i.seq, _i.account, _i.kind)):
        tx.after_commit(closed.labels(item.account, how).inc)
        if item.kind == ItemKind.DRAFT and how is not Closing.LAPSED:
            waiting = update(drafts).filter_by(seq=item.seq, state="waiting")
            tx.execute(waiting.values(state="lapsed"))


def close_one(tx: Tx, number: int, how: Closing, now: datetime) -> None:
    close(tx, how, now, _i.seq == number)


def close_tool_call(tx: Tx, number: int, now: datetime) -> None:
    close(tx, Closing.DECIDED, now, _i.seq == number, _i.cause == ItemCause.TOOL.value)


def close_as_typed(tx: Tx, key: ChatKey, typed_at: datetime, now: datetime) -> None:
    """Closes what the owner's own line answers. Tool calls and style notes need a yes or no."""
    here = (_i.account == key[0], _i.chat == key[1], _i.heard_at <= typed_at)
    lasting = (ItemCause.TOOL.value, ItemCause.STYLE_NOTE.value)
    close(tx, Closing.OWNER_TYPED, now, *here, _i.cause.not_in(lasting))


def mark_answered(tx: Tx, number: int, now: datetime) -> None:
    """Records the owner's words for an item that had lapsed."""
    _change(tx, number, closed_as=Closing.ANSWERED, closed_at=now)


def mark_seen(tx: Tx, accounts: Collection[str], seen_at: datetime) -> None:
    """Ends the alerts for items that the owner's chat had been told of by then."""
    told = (_i.tell_at.is_(None), _i.updated_at <= seen_at)
    alerting = update(inbox_items).where(_i.alert_at.is_not(None), _i.account.in_(accounts), *told)
    tx.execute(alerting.values(alert_at=None))


def drop_detail(tx: Tx, number: int) -> None:
    _change(tx, number, detail=None)


def find(
    tx: Tx, accounts: Collection[str], number: int, *, lock: bool = False
) -> InboxItemRow | None:
    query = _ALL.where(_i.seq == number, _i.account.in_(accounts))
    return tx.row_as(InboxItemRow, query.with_for_update() if lock else query)


def numbered(tx: Tx, numbers: Collection[int]) -> list[InboxItemRow]:
    """Returns these items, in the order given."""
    found = {row.seq: row for row in tx.rows_as(InboxItemRow, _ALL.where(_i.seq.in_(numbers)))}
    return [found[number] for number in numbers if number in found]


def latest_in(tx: Tx, key: ChatKey) -> Sequence[InboxItemRow]:
    """Locks and returns a chat's latest items, open or closed, newest first."""
    latest = _ALL.filter_by(**place(key)).order_by(_i.seq.desc()).limit(_LATEST_IN_A_CHAT)
    return tx.rows_as(InboxItemRow, latest.with_for_update())


def open_about(tx: Tx, key: ChatKey, message: str) -> Sequence[InboxItemRow]:
    query = _ALL.filter_by(**place(key)).where(IS_OPEN, json_contains(_i.messages, message))
    return tx.rows_as(InboxItemRow, query)


def newest_open(
    tx: Tx, accounts: Collection[str], kinds: Collection[ItemKind], limit: int
) -> list[InboxItemRow]:
    """Returns the newest open items of these kinds, in a time that their number does not change."""
    found = [
        row
        for account in accounts
        for kind in kinds
        for row in tx.rows_as(
            InboxItemRow,
            _ALL.where(IS_OPEN, _i.kind == kind.value, _i.account == account)
            .order_by(_i.seq.desc())
            .limit(limit),
        )
    ]
    return sorted(found, key=lambda row: -row.seq)[:limit]


def count_open(tx: Tx, accounts: Collection[str], *, up_to: int) -> int:
    kinds = _i.kind.in_([kind.value for kind in ItemKind])
    some = select(_i.seq).where(IS_OPEN, kinds, _i.account.in_(accounts)).limit(up_to)
    return tx.count(some.subquery())


def open_counts(tx: Tx) -> dict[tuple[str, ItemKind], int]:
    """Returns how many items are open, by account and kind."""
    counts = select(_i.account, _i.kind, func.count()).where(IS_OPEN).group_by(_i.kind, _i.account)
    return {(account, ItemKind(kind)): count for account, kind, count in tx.rows(counts)}


def listing(
    account: str,
    *,
    is_open: bool | None,
    kind: ItemKind | None,
    chat: str | None,
    closed_as: Closing | None,
) -> Select[Any]:
    """Returns the query for the matching items' numbers."""
    query = select(_i.seq).where(_i.account == account)
    if is_open is not None:
        query = query.where(IS_OPEN if is_open else ~IS_OPEN)
    if kind is not None:
        query = query.where(_i.kind == kind.value)
    if closed_as is not None:
        query = query.where(_i.closed_as == closed_as.value)
    return query.where(_i.chat == chat) if chat else query


def next_due(tx: Tx) -> datetime | None:
    """Returns when an item is next to be told, alerted for or lapsed."""
    return min(filter(None, tx.row(_NEXT_DUE) or ()), default=None)


def due_to_tell(tx: Tx, now: datetime, *, lock: bool = False) -> Sequence[InboxItemRow]:
    return _due(tx, _i.tell_at, now, lock=lock)


def due_to_alert(tx: Tx, now: datetime, *, lock: bool = False) -> Sequence[InboxItemRow]:
    return _due(tx, _i.alert_at, now, lock=lock)


def due_to_lapse(tx: Tx, now: datetime) -> Sequence[InboxItemRow]:
    return _due(tx, _i.lapse_at, now, lock=True)


def reschedule_telling(tx: Tx, numbers: Collection[int], at: datetime | None) -> None:
    """Puts off these items' notice, or with None, calls it off."""
    tx.execute(update(inbox_items).where(_i.seq.in_(numbers)).values(tell_at=at))


def tell_again(tx: Tx, numbers: Collection[int], now: datetime) -> None:
    """Has those of the items that are still open told again."""
    tx.execute(update(inbox_items).where(_i.seq.in_(numbers), IS_OPEN).values(tell_at=now))


def mark_told(tx: Tx, numbers: Collection[int]) -> None:
    told = update(inbox_items).where(_i.seq.in_(numbers))
    tx.execute(told.values(tell_at=None, told_as=_i.kind))


def bring_forward(tx: Tx, now: datetime) -> None:
    """Makes each notice and repeated alert due now, as after the clock has stepped back."""
    for timer in (_i.tell_at, _i.alert_at):
        tx.execute(update(inbox_items).where(timer.is_not(None), timer > now).values({timer: now}))


def _due(tx: Tx, timer: Any, now: datetime, *, lock: bool) -> Sequence[InboxItemRow]:
    query = _ALL.where(timer.is_not(None), timer <= now).order_by(timer).limit(_AT_ONCE)
    return tx.rows_as(InboxItemRow, query.with_for_update() if lock else query)


def _change(tx: Tx, number: int, **values: object) -> None:
    tx.execute(update(inbox_items).where(_i.seq == number).values(values))
