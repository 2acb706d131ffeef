"""Alerts in SQL."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, not_, or_, select

from yanshi_contracts.common.audit import WORTH_A_LOOK
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_outbox.tables import alerts
from yanshi_runtime.database.transaction import Tx

SENT = "sent"
"""The outcome of an alert that an address took."""

_WITH_A_STATE_OF_THEIR_OWN = ("draft:", "confirm:", "inbox:", "offline:")
"""The causes of alerts that announce something else, and would outlast it."""


def add(tx: Tx, events: Sequence[OwnerAlerted], *, outcome: str | None) -> list[tuple[str, str]]:
    """Stores alerts, due unless given an outcome. Returns each new one's account and cause."""
    rows = [
        event.model_dump()
        | {"id": f"{event.account}/{event.cause}", "outcome": outcome}
        | {"due_at": None if outcome else event.at}
        for event in events
    ]
    return [(row.account, row.cause) for row in tx.insert_new(alerts, rows, "account", "cause")]


def listed(account: str, *, current_at: datetime | None) -> Select[*tuple[Any, ...]]:
    """Returns the query for an account's alerts, or for those that are current at a time."""
    query = select(alerts).where(alerts.c.account == account)
    return query if current_at is None else query.where(_is_current(current_at))


def accounts_of_current(tx: Tx, now: datetime) -> list[str]:
    """Returns an account's name once for each current alert that it has."""
    return [name for (name,) in tx.rows(select(alerts.c.account).where(_is_current(now)))]


def _is_current(now: datetime) -> ColumnElement[bool]:
    announces = (alerts.c.cause.startswith(each) for each in _WITH_A_STATE_OF_THEIR_OWN)
    return and_(alerts.c.at > now - WORTH_A_LOOK, alerts.c.title != "", not_(or_(*announces)))
