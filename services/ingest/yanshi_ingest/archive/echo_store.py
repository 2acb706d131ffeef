"""Tells a send of ours that comes back from a line that the owner typed."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import dropwhile
from typing import Any

from sqlalchemy import bindparam, delete, select

from yanshi_contracts.ingest.messages import ArchivedMessage, Kind
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.outbox.sends import SendSettled, SendState, send_id
from yanshi_ingest.tables import ExpectedRow, expected
from yanshi_runtime.channels import ChatApp
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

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
        _row(send_id(turn.run, position), turn, b.kind, b.text, turn.expires_at + _ECHO_LAG)
        for turn in turns
        if not tombstones.covers(turn.account, turn.answers, turn.opened_at, chat=turn.chat)
        for position, b in enumerate(turn.bubbles)
    ]
    tx.insert_new(expected, rows)


def settle(tx: Tx, sends: Sequence[SendSettled]) -> None:
    """Stops expecting the sends that have an id or failed. The rest are known by their text."""
    lags = {SendState.SENT: _ECHO_LAG, SendState.UNKNOWN: _ECHO_LAG_OF_UNKNOWN}
    without_id = {send.send: send for send in sends if send.state in lags and not send.message}
    tx.execute(_FORGET, {"sends": [send.send for send in sends if send.send not in without_id]})
    rows = [_row(s.send, s, s.kind, s.text, s.at + lags[s.state]) for s in without_id.values()]
    tx.upsert(expected, rows)


def take_match(tx: Tx, app: ChatApp, message: ArchivedMessage, now: datetime) -> ExpectedRow | None:
    """Returns the send that a line of the account's may echo. A send is matched once."""
    candidates = tx.rows_as(
        ExpectedRow, _MATCH, account=message.account, chat=message.chat, now=now
    )
    match = next((row for row in candidates if _reads_as(app, row, message)), None)
    if match is not None:
        tx.execute(_FORGET, {"sends": [match.send]})
    return match


def forget_overdue(tx: Tx, now: datetime) -> None:
    tx.execute(delete(expected).where(expected.c.until <= now))


def _reads_as(app: ChatApp, send: ExpectedRow, message: ArchivedMessage) -> bool:
    if message.kind != Kind.TEXT:
        return send.kind == message.kind
    # An endpoint may write an @ with another name or another space.
    return _after_mentions(app, send.text) == _after_mentions(app, message.text)


def _after_mentions(app: ChatApp, text: str) -> str:
    *parts, last = text.split(app.after_mention)
    kept = dropwhile(lambda part: part.startswith("@"), parts)
    return app.after_mention.join([*kept, last]).strip()


def _row(
    send: str, of: TurnFinished | SendSettled, kind: str, text: str, until: datetime
) -> dict[str, Any]:
    place = {"account": of.account, "chat": of.chat, "answers": of.answers}
    return {"send": send, "kind": kind, "text": text, "until": until, **place}
