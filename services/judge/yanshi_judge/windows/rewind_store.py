"""After the clock has stepped back: brings back the stored times that it left far ahead."""

from datetime import datetime, timedelta

from sqlalchemy import select, update

from yanshi_judge import tables
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.inbox import store as inbox
from yanshi_judge.schedules import store as schedules
from yanshi_judge.verdicts.guards import MAX_AGE, Guard
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


def rewind(settings: Settings, tx: Tx, now: datetime) -> None:
    """Brings back every time that is too far ahead. Doing it twice changes nothing more."""
    _shorten_pauses(tx, now)
    inbox.bring_forward(tx, now)
    runs, c = tables.runs, tables.chats.c
    too_long = (runs.c.outcome.is_(None), runs.c.expires_at > now + MAX_AGE)
    tx.execute(update(runs).where(*too_long).values(expires_at=now + MAX_AGE))
    for account in settings.accounts:
        ahead = (c.account == account, c.spent_on > day_of(settings, account, now))
        tx.execute(update(tables.chats).where(*ahead).values(spent_on=None, spent=None))
        schedules.rewind(tx, account, settings.local_time(account, now))


def _shorten_pauses(tx: Tx, now: datetime) -> None:
    """Cuts each hush and step back to the length of a new one."""
    c = tables.chats.c
    timed = (c.pause.in_((Guard.HUSHED.value, Guard.OWNER_ACTIVE.value)), c.paused_until > now)
    for row in tx.rows(select(c.account, c.chat, c.pause, c.paused_until).where(*timed)):
        key = (row.account, row.chat)
        own = chats.settings_of(tx, [key])[key]
        seconds = own.hush_s if row.pause == Guard.HUSHED else own.step_back_s
        chats.put_state(
            tx, key, paused_until=min(row.paused_until, now + timedelta(seconds=seconds))
        )
