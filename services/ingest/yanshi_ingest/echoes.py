"""Tells a send of ours that comes back from a line that the owner typed."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, delete, select

from yanshi_contracts.messages import ArchivedMessage
from yanshi_contracts.sends import Bubble, SendSettled, SendState, send_id
from yanshi_contracts.turns import TurnFinished
from yanshi_ingest.tables import expected
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure import Tombstones

_ECHO_LAG = timedelta(minutes=3)
_ECHO_LAG_OF_UNKNOWN = timedelta(days=1)

_FORGET = delete(expected).where(expected.c.send.in_(bindparam("sends", expanding=True)))
_MATCH = select(expected).where(
    expected.c.account == bindparam("account"),
    expected.c.chat == bindparam("chat"),
    expected.c.until > bindparam("now"),
)


def expect(tx: Tx, turns: Sequence[TurnFinished]) -> None:
    tombstones = Tombstones.load(tx)
    rows = [
        _row(send_id(turn.run, position), turn, text, turn.expires_at + _ECHO_LAG)
        for turn in turns
        if not tombstones.covers(turn.account, turn.answers, turn.opened_at)
        for position, text in enumerate(Bubble.model_validate(b).written for b in turn.bubbles)
    ]
    tx.insert_new(expected, rows)


def settle(tx: Tx, sends: Sequence[SendSettled]) -> None:
    unknown = {send.send: send for send in sends if send.state is SendState.UNKNOWN}
    tx.execute(_FORGET, {"sends": [send.send for send in sends if send.send not in unknown]})
    tx.upsert(
        expected, [_row(s.send, s, s.text, s.at + _ECHO_LAG_OF_UNKNOWN) for s in unknown.values()]
    )


def take_match(tx: Tx, message: ArchivedMessage, now: datetime) -> AnyRow | None:
    """The send that this line of the account's may be. A send is matched once."""
    candidates = tx.rows(_MATCH, account=message.account, chat=message.chat, now=now)
    match = next((row for row in candidates if row.text.strip() == message.text.strip()), None)
    if match is not None:
        tx.execute(_FORGET, {"sends": [match.send]})
    return match


def forget_overdue(tx: Tx, now: datetime) -> None:
    tx.execute(delete(expected).where(expected.c.until <= now))


def _row(send: str, of: TurnFinished | SendSettled, text: str, until: datetime) -> dict[str, Any]:
    place = {"account": of.account, "chat": of.chat, "answers": of.answers}
    return {"send": send, "text": text, "until": until, **place}
