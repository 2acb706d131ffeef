"""The twin's turns in SQL, each with what the owner then did."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Protocol

from sqlalchemy import func, select, update

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.outbox.sends import SendState
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.tables import TwinTurnRow, drafts, lines, runs, twin_turns
from yanshi_runtime.database.transaction import Tx


class TwinEnding(StrEnum):
    LIVE = "live"
    HELD = "held"
    SHADOW = "shadow"
    STOPPED = "stopped"
    SILENT = "silent"
    """Recorded only once the owner has spoken in its place."""


class Response(StrEnum):
    """What the owner did about a turn."""

    APPROVED = "approved"
    EDITED = "edited"
    DISCARDED = "discarded"
    ANSWERED = "answered"
    SAID_THE_SAME = "said_the_same"
    ANSWERED_LATER_TURN = "answered_later_turn"
    """One answer served this turn and a later one, for which it counts."""
    LIKED = "liked"
    DISLIKED = "disliked"


class RunOutline(Protocol):
    id: str
    account: str
    chat: str
    messages: list[str]
    opened_at: datetime
    verdict: str | None
    guard: str | None
    command: str | None


class TurnCount(Protocol):
    chat: str
    week: date
    ending: str
    response: str | None
    turns: int
    compared: int
    """How many have a nearness."""
    nearness: float | None
    """The sum of those."""


_t = twin_turns.c
_OUTLINES = select(*(runs.c[name] for name in RunOutline.__annotations__))
_WAS_SENT = (
    select(runs.c.id).where(runs.c.id == _t.run, runs.c.outcome == SendState.SENT.value).exists()
)
_WENT_OUT = ((_t.ending == TwinEnding.LIVE.value) & _WAS_SENT) | (
    select(drafts.c.seq).where(drafts.c.run == _t.run, drafts.c.state == "approved").exists()
)


def add(tx: Tx, turns: Sequence[dict[str, object]]) -> set[str]:
    """Stores the turns, given as columns, and returns the runs of those that are new."""
    return {run for (run,) in tx.insert_new(twin_turns, turns, "run")}


def find(tx: Tx, run: str) -> TwinTurnRow | None:
    return tx.row_as(TwinTurnRow, select(twin_turns).filter_by(run=run))


def of_runs(tx: Tx, ids: Collection[str]) -> dict[str, TwinTurnRow]:
    found = tx.rows_as(TwinTurnRow, select(twin_turns).where(_t.run.in_(ids)))
    return {row.run: row for row in found}


def set_response(tx: Tx, run: str, response: Response, nearness: float | None = None) -> None:
    tx.execute(update(twin_turns).filter_by(run=run).values(response=response, nearness=nearness))


def outline(tx: Tx, run: str) -> RunOutline | None:
    return tx.row_as(RunOutline, _OUTLINES.filter_by(id=run))


def latest_outlines(tx: Tx, key: ChatKey, count: int) -> Sequence[RunOutline]:
    latest = _OUTLINES.filter_by(**place(key)).order_by(runs.c.seq.desc()).limit(count)
    return tx.rows_as(RunOutline, latest)


def run_that_drafted(tx: Tx, run: str) -> str:
    """Returns the run that wrote the draft which this run sent, or else this run."""
    sending = outline(tx, run)
    if sending is None:
        return run
    recent = (drafts.c.bubbles.is_not(None), drafts.c.opened_at <= sending.opened_at)
    approved = select(drafts.c.run).filter_by(sent_in=run, state="approved").where(*recent)
    return str(tx.scalar(approved.order_by(drafts.c.opened_at.desc()).limit(1)) or run)


def sent_since(
    tx: Tx, accounts: Collection[str], since: datetime, limit: int
) -> Sequence[TwinTurnRow]:
    """Returns the latest turns whose words went out, newest first."""
    sent = select(twin_turns).where(_t.opened_at > since, _t.account.in_(accounts), _WENT_OUT)
    query = sent.where(_t.draft.is_not(None)).order_by(_t.opened_at.desc()).limit(limit)
    return tx.rows_as(TwinTurnRow, query)


def unrated(tx: Tx, account: str, since: datetime, limit: int) -> Sequence[TwinTurnRow]:
    """Returns the latest sent replies and shadow drafts with no response, newest first."""
    is_rateable = (_t.ending == TwinEnding.SHADOW.value) | _WENT_OUT
    query = select(twin_turns).where(_t.opened_at > since, _t.account == account, is_rateable)
    query = query.where(_t.response.is_(None), _t.draft.is_not(None))
    return tx.rows_as(TwinTurnRow, query.order_by(_t.opened_at.desc()).limit(limit))


def has_revoked_line(tx: Tx, turn: TwinTurnRow, messages: Collection[str]) -> bool:
    """Whether one of these messages is a line in which the turn's draft went out."""
    query = select(lines.c.text).filter_by(account=turn.account, chat=turn.chat, origin=Origin.TWIN)
    texts = tx.rows(query.where(lines.c.id.in_(messages)))
    return any(text and text in (turn.draft or "") for (text,) in texts)


def counts(
    tx: Tx, account: str, chat: str | None, since: datetime, *, unsettled_after: datetime
) -> Sequence[TurnCount]:
    """Counts the turns by week. A shadow draft that the owner may yet answer is left out."""
    by = (_t.chat, _t.week, _t.ending, _t.response)
    query = select(
        *by,
        func.count().label("turns"),
        func.count(_t.nearness).label("compared"),
        func.sum(_t.nearness).label("nearness"),
    ).where(_t.account == account, _t.opened_at >= since)
    is_settled = (
        (_t.ending != TwinEnding.SHADOW.value)
        | _t.response.is_not(None)
        | (_t.opened_at <= unsettled_after)
    )
    query = query.where(is_settled).group_by(*by)
    return tx.rows_as(TurnCount, query.where(_t.chat == chat) if chat else query)


def move(tx: Tx, old: ChatKey, new: ChatKey) -> None:
    tx.execute(update(twin_turns).filter_by(**place(old)).values(chat=new[1]))
