"""Drafts in SQL. A draft has the number of its item."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, select, update

from yanshi_contracts.judge.chats import MAX_DRAFT_HOURS
from yanshi_contracts.judge.owner.approvals import HeldDraft
from yanshi_contracts.judge.owner.inbox import ItemKind
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_judge.tables import DraftRow, drafts, inbox_items
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition

_LONGEST_WAIT = timedelta(hours=MAX_DRAFT_HOURS + 1)

_d = drafts.c


def add(tx: Tx, number: int, turn: TurnFinished, now: datetime, expires_at: datetime) -> None:
    row = {
        "seq": number,
        "run": turn.run,
        "account": turn.account,
        "chat": turn.chat,
        "bubbles": turn.held,
        "people": turn.answers,
        "state": "waiting",
        "opened_at": turn.opened_at,
        "at": now,
        "expires_at": expires_at,
    }
    tx.insert_new(drafts, [row])


def has_confirmation_after(tx: Tx, accounts: Collection[str], number: int) -> bool:
    """Whether the owner was asked to confirm anything after this item, open or closed by now."""
    c = inbox_items.c
    is_confirmation = c.kind == ItemKind.CONFIRMATION.value
    return bool(tx.count(inbox_items, c.seq > number, c.account.in_(accounts), is_confirmation))


def has_run(tx: Tx, run: str) -> bool:
    return bool(tx.count(drafts, _d.run == run))


def find(tx: Tx, number: int) -> DraftRow | None:
    return tx.row_as(DraftRow, select(drafts).where(_d.seq == number))


def set_decided(tx: Tx, number: int, state: str, sent_in: str | None) -> None:
    tx.execute(update(drafts).where(_d.seq == number).values(state=state, sent_in=sent_in))


def blank(tx: Tx, number: int) -> None:
    tx.execute(update(drafts).where(_d.seq == number).values(bubbles=None))


def waiting(
    tx: Tx, account: str, chats: Collection[str] | None, now: datetime
) -> Sequence[DraftRow]:
    """Returns the undecided drafts of these chats, or with None, of the whole account."""
    query = select(drafts).where(_d.account == account, _d.state == "waiting", *_recent(now))
    return tx.rows_as(DraftRow, query if chats is None else query.where(_d.chat.in_(chats)))


def listing(
    account: str,
    chat: str | None,
    run: str | None,
    sent_in: str | None,
    *,
    waiting_at: datetime | None,
) -> Select[Any]:
    """Returns the query for drafts' numbers. With `waiting_at`, of those that can be sent then."""
    given = {"chat": chat, "run": run, "sent_in": sent_in}
    narrowed = {name: value for name, value in given.items() if value}
    query = select(_d.seq).filter_by(account=account, **narrowed)
    if waiting_at is None:
        return query
    recent = select(_d.seq).where(*_recent(waiting_at)).correlate(None)
    return query.where(_d.seq.in_(recent), _d.state == "waiting", _d.expires_at >= waiting_at)


def shown(row: DraftRow, now: datetime, restored_at: datetime) -> HeldDraft:
    is_fresh = restored_at < row.opened_at and now <= row.expires_at
    has_lapsed = row.state == "waiting" and not (is_fresh and row.bubbles)
    return HeldDraft.model_validate(
        {
            "number": row.seq,
            "run": row.run,
            "chat": row.chat,
            "bubbles": row.bubbles or (),
            "state": "lapsed" if has_lapsed else row.state,
            "expires_at": row.expires_at,
            "sent_in": row.sent_in,
        }
    )


def _recent(now: datetime) -> tuple[Condition, ...]:
    return _d.bubbles.is_not(None), _d.opened_at > now - _LONGEST_WAIT
