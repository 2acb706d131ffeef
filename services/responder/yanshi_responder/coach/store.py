"""The coach's notes in SQL."""

from datetime import date, timedelta
from typing import Any

from sqlalchemy import Select, select

from yanshi_contracts.coaching import Coaching, Review
from yanshi_contracts.turns import TurnGranted
from yanshi_responder.tables import coachings, reviews
from yanshi_runtime.database.transaction import Tx


def state_of(account: str, chat: str, tx: Tx) -> Coaching:
    stored = tx.scalar(select(coachings.c.state).filter_by(account=account, chat=chat))
    return Coaching.model_validate(stored or {})


def reviews_of(account: str, chat: str) -> Select[*tuple[Any, ...]]:
    return select(reviews).filter_by(account=account, chat=chat)


def last_week(account: str, chat: str, today: date, tx: Tx) -> list[Review]:
    recent = reviews_of(account, chat).where(reviews.c.day >= today - timedelta(days=7))
    return [Review(**row._mapping) for row in tx.rows(recent.order_by(reviews.c.day))]


def keep(turn: TurnGranted, state: Coaching, review: Review | None, tx: Tx) -> None:
    key = {"account": turn.account, "chat": turn.chat}
    known = tx.scalar(select(coachings.c.people).filter_by(**key)) or ()
    row = key | {"people": sorted({*known, turn.chat, *turn.answers})}
    tx.upsert(coachings, [row | {"state": state.model_dump(mode="json")}])
    if review is not None:
        tx.execute(reviews.delete().filter_by(**key, day=review.day))
        tx.insert_new(reviews, [row | review.model_dump()])
