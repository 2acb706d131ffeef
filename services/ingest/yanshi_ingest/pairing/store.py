"""Each account's one pairing: a random code, good for ten minutes and five tries."""

import re
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import select, update

from yanshi_contracts.ingest.messages import MessageArchived
from yanshi_contracts.ingest.pairing import Claimant, Pairing, PairingState
from yanshi_ingest.tables import PairingRow, pairings
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.text.incoming import normalised

LASTS = timedelta(minutes=10)
MAX_TRIES = 5
_DIGITS = 8
_TRY = re.compile(rf"(?:/start )?([0-9]{{{_DIGITS}}})")


def start(tx: Tx, account: str, now: datetime) -> Pairing:
    """Makes a new code, in place of any earlier one."""
    code = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}"
    unclaimed = {"tries": 0, "person": None, "name": None, "chat": None}
    tx.upsert(pairings, [{"account": account, "code": code, "until": now + LASTS} | unclaimed])
    return Pairing(state=PairingState.WAITING, code=code, until=now + LASTS)


def current(tx: Tx, account: str, now: datetime) -> Pairing | None:
    row = tx.row_as(PairingRow, select(pairings).filter_by(account=account))
    if row is None:
        return None
    state, claimant = PairingState.WAITING, None
    if row.person and row.chat:
        state = PairingState.CLAIMED
        claimant = Claimant(id=row.person, name=row.name or "", chat=row.chat)
    elif row.tries >= MAX_TRIES or not now < row.until <= now + LASTS:
        state = PairingState.EXPIRED
    return Pairing(state=state, code=row.code, until=row.until, claimant=claimant)


def note_tries(tx: Tx, messages: Iterable[MessageArchived], now: datetime) -> None:
    """Counts each code that was sent to a bot in private. The right one claims the pairing."""
    for message in messages:
        is_to_bot = message.starts_off and not (message.in_group or message.automated)
        if is_to_bot and (tried := _TRY.fullmatch(normalised(message.text).strip())):
            _try(tx, message, tried[1], now)


def _try(tx: Tx, message: MessageArchived, code: str, now: datetime) -> None:
    tx.lock([f"pairing/{message.account}"])
    pairing = current(tx, message.account, now)
    if pairing is None or pairing.state is not PairingState.WAITING:
        return
    its = update(pairings).filter_by(account=message.account)
    if secrets.compare_digest(code, pairing.code):
        tx.execute(its.values(person=message.sender, name=message.sender_name, chat=message.chat))
    else:
        tx.execute(its.values(tries=pairings.c.tries + 1))
