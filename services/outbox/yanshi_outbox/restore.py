"""What a restore takes over from the data that it replaces, since WeChat is not restored too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Table, select, update

from yanshi_channels.driving.login import LoginRecord
from yanshi_contracts.common.words import say
from yanshi_contracts.outbox.endpoints import AccountIdentified
from yanshi_outbox.accounts import store
from yanshi_outbox.tables import alerts, attempts, reply_tokens, sockets
from yanshi_runtime.clock import LONG_AGO
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import ReadReplaced, Restore

Rows = list[dict[str, Any]]

_ALERT_COLUMNS = (
    "id",
    "account",
    "cause",
    "title",
    "body",
    "people",
    "at",
    "outcome",
    "title_phrase",
    "body_phrase",
)


@dataclass(frozen=True)
class CarriedState:
    """Each account's login, the sends that its caps count, and what its owner was told."""

    states: Mapping[str, LoginRecord] = field(default_factory=dict)
    attempts: Rows = field(default_factory=list)
    reply_tokens: Rows = field(default_factory=list)
    alerts: Rows = field(default_factory=list)


def on_restore(tx: Tx, read_replaced: ReadReplaced, restore: Restore) -> None:
    restore.newer_logins = _carry_over(tx, read_replaced(_read_carried) or CarriedState())


def _read_carried(tx: Tx) -> CarriedState:
    told = sorted(_rows(tx, alerts), key=lambda row: row["seq"])
    return CarriedState(
        store.all_logins(tx),
        _rows(tx, attempts),
        _rows(tx, reply_tokens),
        [{name: row.get(name) for name in _ALERT_COLUMNS} for row in told],
    )


def _carry_over(tx: Tx, carried: CarriedState) -> list[AccountIdentified]:
    """Writes the carried state over the backup. Returns the logins that replaced the backup's."""
    stored, kept = store.all_logins(tx), []
    for account, state in carried.states.items():
        old = stored.get(account, LoginRecord())
        if _recency(state) < _recency(old):
            continue
        store.save_login(tx, account, state)
        if state.logged_in_at != old.logged_in_at:
            # A cursor belongs to one login.
            tx.execute(update(sockets).where(sockets.c.id == account).values(cursor=""))
        who = state.model_dump(include={"app_id", "self_id", "self_name"})
        kept.append(AccountIdentified(account=account, **who))
    tx.insert_new(attempts, carried.attempts)
    tx.upsert(reply_tokens, carried.reply_tokens)
    undelivered = say("en", "outbox.alerts.before_restore")
    told = [row | {"outcome": row["outcome"] or undelivered} for row in carried.alerts]
    tx.insert_new(alerts, told)
    return kept


def _recency(state: LoginRecord) -> tuple[datetime, bool]:
    return state.logged_in_at or LONG_AGO, bool(state.app_id or state.token)


def _rows(tx: Tx, table: Table) -> Rows:
    return [dict(row) for row in tx.connection.execute(select(table)).mappings()]
