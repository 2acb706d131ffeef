"""The outbox's part in erasure and the audit."""

from datetime import datetime, timedelta

from sqlalchemy import update

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_outbox.tables import sends
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx

_SLACK = timedelta(minutes=3)


def erase(tx: Tx, erased: PersonErased) -> None:
    answers_them = (sends.c.account == erased.account, holds(sends.c.answers, erased.person))
    tx.execute(update(sends).where(*answers_them).values(text=""))


def standing(tx: Tx, now: datetime) -> Standing:
    unsettled = sends.c.settled_at.is_(None)
    overdue = tx.count(sends, unsettled, sends.c.expires_at < now - _SLACK)
    return Standing(
        backlog=tx.count(sends, unsettled),
        violations=(f"{overdue} sends are unsettled after their time",) if overdue else (),
    )
