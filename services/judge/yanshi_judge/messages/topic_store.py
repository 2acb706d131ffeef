"""Finds the topic in which a reply belongs, in a chat that is divided into topics."""

from sqlalchemy import select

from yanshi_judge.messages import store as lines
from yanshi_judge.runs.store import GrantedRun
from yanshi_judge.tables import runs
from yanshi_runtime.database.transaction import Tx

_RECENT_LINES = 200


def topic_of(tx: Tx, run: GrantedRun) -> str | None:
    """Returns the topic of the line that a run answers.

    A run that no message opened, such as an approved draft, goes where its people last spoke.
    """
    key = (run.account, run.chat)
    [(messages, people)] = tx.rows(select(runs.c.messages, runs.c.people).filter_by(id=run.id))
    if messages:
        found = lines.some(tx, key, messages)
    else:
        recent = lines.around(tx, key, (), after=0, context=_RECENT_LINES)
        found = [line for line in recent if line.sender in (people or ())]
    answered = max(
        found, key=lambda line: (line.id == run.answering, line.addressed, line.seq), default=None
    )
    return answered.extra.get("topic") if answered and answered.extra else None
