"""A granted turn: whether its next bubble may go, and how it ends."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, select, update

from yanshi_contracts.personas import Mode
from yanshi_contracts.sends import SendSettled
from yanshi_contracts.turns import MaySend, Permission, TurnFinished
from yanshi_judge import chats, lines
from yanshi_judge.floor import Floor
from yanshi_judge.tables import runs
from yanshi_runtime.database.transaction import AnyRow, Tx

_END = update(runs).where(runs.c.id == bindparam("run"))
_STANDING = select(
    runs.c.id, runs.c.account, runs.c.chat, runs.c.outcome, runs.c.expires_at, runs.c.has_snapshot
).where(runs.c.id.in_(bindparam("runs")))


def permissions(tx: Tx, requests: Sequence[MaySend], now: datetime) -> list[Permission]:
    found = {run.id: run for run in tx.rows(_STANDING, runs=[each.run for each in requests])}
    settings = chats.settings_of(tx, {(run.account, run.chat) for run in found.values()})

    def refusal(run: AnyRow | None) -> str | None:
        if run is None or not run.has_snapshot:
            return "the judge has no snapshot for this turn"
        if run.outcome is not None or now > run.expires_at:
            return f"the turn has ended ({run.outcome or 'expired'})"
        mode = settings[run.account, run.chat].mode
        return None if mode is Mode.LIVE else f"the chat's mode is now {mode}"

    return [Permission(refusal=refusal(found.get(each.run))) for each in requests]


def end_without_reply(floor: Floor, tx: Tx, turns: Sequence[TurnFinished]) -> None:
    _end(floor, tx, [(turn, turn.outcome) for turn in turns if not turn.bubbles])


def end_with_sends(floor: Floor, tx: Tx, sends: Sequence[SendSettled]) -> None:
    lines.add_said(tx, sends)
    _end(floor, tx, [(send, send.outcome) for send in sends if send.outcome is not None])


def _end(floor: Floor, tx: Tx, ended: Sequence[tuple[TurnFinished | SendSettled, str]]) -> None:
    if ended:
        tx.execute(_END, [{"run": turn.run, "outcome": outcome} for turn, outcome in ended])
        floor.advance(tx, {(turn.account, turn.chat) for turn, _ in ended})
