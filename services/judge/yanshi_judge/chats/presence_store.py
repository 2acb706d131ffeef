"""When the owner last gave a sign, and whether they said that they are away.

Both are kept with an account's defaults, which every verdict reads anyway.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import update

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_judge.chats.store import FOR_EVER, place
from yanshi_judge.tables import chats
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.settings.root import Settings

_STILL_LEAVING = timedelta(hours=1)

_c = chats.c


def start_counting(tx: Tx, accounts: Iterable[str], now: datetime) -> None:
    """Counts the week from now, for each account that has no sign on record."""
    tx.insert_new(chats, [place((account, ACCOUNT_DEFAULTS)) for account in accounts])
    unseen = update(chats).where(_c.chat == ACCOUNT_DEFAULTS, _c.owner_seen_at.is_(None))
    tx.execute(unseen.values(owner_seen_at=now))


def note_sign(tx: Tx, settings: Settings, account: str, at: datetime) -> None:
    """Notes that the owner did something. An absence with no end date is then over."""
    theirs = update(chats).where(_defaults_of(settings, account))
    is_back = (_c.owner_away_until == FOR_EVER, _c.owner_seen_at < at - _STILL_LEAVING)
    tx.execute(theirs.where(*is_back).values(owner_away_until=None))
    tx.execute(theirs.where(_c.owner_seen_at < at).values(owner_seen_at=at))


def set_away(tx: Tx, settings: Settings, account: str, until: datetime | None) -> None:
    tx.execute(update(chats).where(_defaults_of(settings, account)).values(owner_away_until=until))


def _defaults_of(settings: Settings, account: str) -> Condition:
    """Returns the rows of the account, and of every other that has the same owner's chat."""
    home = settings.owner_chat_of(account) or (account, "")
    return (_c.chat == ACCOUNT_DEFAULTS) & _c.account.in_({account, *accounts_of(settings, home)})
