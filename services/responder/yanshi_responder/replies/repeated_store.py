"""The phrases of other people that the twin has said, in SQL."""

from hashlib import blake2s

from sqlalchemy import bindparam, select

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_responder.replies.repeated import Repeats
from yanshi_responder.tables import repeated
from yanshi_runtime.database.transaction import Tx

_KNOWN = select(repeated.c.person).where(
    repeated.c.phrase.in_(bindparam("phrases")), repeated.c.account == bindparam("account")
)


def record(tx: Tx, turn: TurnGranted, found: Repeats) -> set[str]:
    """Returns the people whom the reply repeats, also by way of the twin's earlier lines."""
    people = {person for _, person in found.borrowed}
    if found.phrases:
        known = tx.rows(_KNOWN, phrases=list(map(_digest, found.phrases)), account=turn.account)
        people |= {person for (person,) in known if person in turn.people}
    rows = [
        {"phrase": _digest(phrase), "account": turn.account, "person": person}
        for phrase, person in sorted(found.borrowed)
    ]
    tx.insert_new(repeated, rows)
    return people


def _digest(phrase: str) -> str:
    return blake2s(phrase.encode(), digest_size=8).hexdigest()
