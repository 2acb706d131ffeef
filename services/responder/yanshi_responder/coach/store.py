"""The coach's notes in SQL."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Select, select

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.coaching import CoachedChat, Coaching, CrisisHeard, Review
from yanshi_responder.replies.withdrawn import readable_now
from yanshi_responder.tables import CoachingRow, ReviewRow, coachings, reviews
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure


def state_of(account: str, chat: str, tx: Tx) -> Coaching:
    stored = tx.scalar(select(coachings.c.state).filter_by(account=account, chat=chat))
    return Coaching.model_validate(stored or {})


def reviews_of(account: str, chat: str) -> Select[*tuple[Any, ...]]:
    return select(reviews).filter_by(account=account, chat=chat)


def last_week(account: str, chat: str, today: date, tx: Tx) -> list[Review]:
    recent = reviews_of(account, chat).where(reviews.c.day >= today - timedelta(days=7))
    rows = tx.rows_as(ReviewRow, recent.order_by(reviews.c.day))
    return [Review.model_validate(row, from_attributes=True) for row in rows]


def coached_chats(accounts: Sequence[str], skip: int, limit: int, tx: Tx) -> list[CoachedChat]:
    query = select(coachings).where(coachings.c.account.in_(accounts))
    query = query.order_by(coachings.c.account, coachings.c.chat).offset(skip).limit(limit)
    rows = tx.rows_as(CoachingRow, query)
    return [CoachedChat(account=row.account, chat=row.chat, **row.state) for row in rows]


def keep(
    turn: TurnGranted, before: Coaching, state: Coaching, review: Review | None, tx: Tx
) -> None:
    """Store what a turn made of `before`. A crisis that was heard meanwhile stays flagged.

    If words that the turn read were taken back meanwhile, only a crisis or a stop is stored.
    """
    if readable_now(turn, tx) != turn.snapshot:
        flags = {"crisis": state.crisis, "stopped": state.stopped}
        state, review = before.model_copy(update=flags), None
    key = {"account": turn.account, "chat": turn.chat}
    heard_at = _locked_state(tx, turn.account, turn.chat).crisis_heard_at
    crisis = state.crisis or heard_at != before.crisis_heard_at
    state = state.model_copy(update={"crisis": crisis, "crisis_heard_at": heard_at})
    row = _put(tx, key, state, turn.answers)
    said = [line.id for line in turn.snapshot.window]
    if _words_of(state) != _words_of(before):
        earlier = tx.scalar(select(coachings.c.messages).filter_by(**key)) or ()
        sources = [*earlier, *said] if state.answers else []
        tx.execute(coachings.update().filter_by(**key).values(messages=sources))
    if review is not None:
        earlier = tx.scalar(select(reviews.c.messages).filter_by(**key, day=review.day)) or ()
        _replace_review(tx, row | {"messages": [*earlier, *said]}, review)


def _words_of(state: Coaching) -> tuple[object, ...]:
    return state.answers, state.goal, state.quarter, state.month, state.week


def put_review(account: str, chat: str, review: Review, tx: Tx) -> bool:
    """Stores the owner's own review of a day. Returns False if the chat has no coach's notes."""
    hold_off_erasure(tx)
    key = {"account": account, "chat": chat}
    state = _locked_state(tx, account, chat)
    if not state.has_begun:
        return False
    if state.review_due == review.day:
        state = state.model_copy(update={"review_due": None})
    _replace_review(tx, _put(tx, key, state, ()), review)
    return True


def _replace_review(tx: Tx, row: dict[str, Any], review: Review) -> None:
    tx.execute(reviews.delete().filter_by(account=row["account"], chat=row["chat"], day=review.day))
    tx.insert_new(reviews, [row | review.model_dump()])


def flag_crises(tx: Tx, crises: Sequence[CrisisHeard]) -> None:
    tombstones = Tombstones.load(tx)
    for each in crises:
        state = _locked_state(tx, each.account, each.chat)
        is_new = state.crisis_heard_at is None or state.crisis_heard_at < each.at
        if is_new and not tombstones.covers(each.account, (each.chat, each.sender), each.at):
            flags = {"crisis": True, "crisis_heard_at": each.at, "review_due": None}
            key = {"account": each.account, "chat": each.chat}
            _put(tx, key, state.model_copy(update=flags), [each.sender])


def _locked_state(tx: Tx, account: str, chat: str) -> Coaching:
    tx.lock([f"coaching/{account}/{chat}"])
    return state_of(account, chat, tx)


def _put(tx: Tx, key: dict[str, str], state: Coaching, people: Iterable[str]) -> dict[str, Any]:
    """Store a chat's state. Returns its key with everyone whose words the notes hold."""
    known = tx.scalar(select(coachings.c.people).filter_by(**key)) or ()
    row = key | {"people": sorted({*known, key["chat"], *people})}
    tx.upsert(coachings, [row | {"state": state.model_dump(mode="json")}])
    return row
