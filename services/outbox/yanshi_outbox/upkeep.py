"""The outbox's part in erasure, retention and the audit."""

from datetime import datetime, timedelta

from sqlalchemy import delete, or_, update

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_outbox.tables import alerts, downloads, reply_tokens, sends
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.owner_chat import within_reach
from yanshi_runtime.settings.root import Settings

_SLACK = timedelta(minutes=3)


def erase(settings: Settings, tx: Tx, erased: PersonErased) -> None:
    account, person = erased.account, erased.person
    theirs = or_(sends.c.chat == person, holds(sends.c.answers, person))
    blank = update(sends).where(within_reach(settings, account, sends), theirs)
    tx.execute(blank.values(text="", bubble=None))
    about_them = update(alerts).where(alerts.c.account == account, holds(alerts.c.people, person))
    tx.execute(about_them.values(title="", body=""))
    tx.execute(
        delete(reply_tokens).where(
            reply_tokens.c.account == account, reply_tokens.c.person == person
        )
    )


def blank_old(tx: Tx, before: datetime) -> int:
    old = update(alerts).where(alerts.c.at < before, alerts.c.body != "")
    return tx.execute(old.values(body="")).rowcount


def standing(tx: Tx, now: datetime) -> Standing:
    unsettled = sends.c.settled_at.is_(None)
    overdue = tx.count(sends, unsettled, sends.c.expires_at < now - _SLACK)
    return Standing(
        backlog=tx.count(sends, unsettled) + tx.count(downloads, downloads.c.due_at <= now),
        violations=(f"{overdue} sends are unsettled after their time",) if overdue else (),
    )
