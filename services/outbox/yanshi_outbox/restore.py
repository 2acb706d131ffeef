"""What a restore takes over from the data that it replaces, since WeChat is not restored too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Table, select, update

from yanshi_channels.driving.session import State
from yanshi_contracts.outbox.endpoints import AccountIdentified
from yanshi_outbox.tables import alerts, attempts, reply_tokens, sessions, sockets
from yanshi_runtime.clock import LONG_AGO
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import ReadReplaced, Restore

Rows = list[dict[str, Any]]

_ALERT_COLUMNS = ("id", "account", "cause", "title", "body", "people", "at", "outcome")
_UNDELIVERED = "a restore came before it was delivered"


@dataclass(frozen=True)
class Present:
    """Each account's login, the sends that its caps count, and what its owner was told."""

    states: Mapping[str, State] = field(default_factory=dict)
    attempts: Rows = field(default_factory=list)
    reply_tokens: Rows = field(default_factory=list)
    alerts: Rows = field(default_factory=list)


def on_restore(tx: Tx, read_replaced: ReadReplaced, restore: Restore) -> None:
    restore.newer_logins = _carry_over(tx, read_replaced(_read_present) or Present())


def _read_present(tx: Tx) -> Present:
    told = sorted(_rows(tx, alerts), key=lambda row: row["seq"])
    return Present(
        _states(tx),
        _rows(tx, attempts),
        _rows(tx, reply_tokens),
        [{name: row[name] for name in _ALERT_COLUMNS} for row in told],
    )


def _carry_over(tx: Tx, present: Present) -> list[AccountIdentified]:
    """Returns the logins that replaced the backup's."""
    stored, kept = _states(tx), []
    for account, state in present.states.items():
        old = stored.get(account, State())
        if _recency(state) < _recency(old):
            continue
        tx.upsert(sessions, [{"account": account, "state": state.model_dump(mode="json")}])
        if state.logged_in_at != old.logged_in_at:
            # A cursor belongs to one login.
            tx.execute(update(sockets).where(sockets.c.id == account).values(cursor=""))
        who = state.model_dump(include={"app_id", "self_id", "self_name"})
        kept.append(AccountIdentified(account=account, **who))
    tx.insert_new(attempts, present.attempts)
    tx.upsert(reply_tokens, present.reply_tokens)
    told = [row | {"outcome": row["outcome"] or _UNDELIVERED} for row in present.alerts]
    tx.insert_new(alerts, told)
    return kept


def _recency(state: State) -> tuple[datetime, bool]:
    return state.logged_in_at or LONG_AGO, bool(state.app_id or state.token)


def _states(tx: Tx) -> dict[str, State]:
    return {row["account"]: State.model_validate(row["state"]) for row in _rows(tx, sessions)}


def _rows(tx: Tx, table: Table) -> Rows:
    return [dict(row) for row in tx.connection.execute(select(table)).mappings()]
