"""Reads the lines from which the owner's part in a group is counted."""

from sqlalchemy import bindparam, select

from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.ingest.participation import CountParticipation, Participation
from yanshi_ingest.participation.counting import MAX_LINES, CountedLine, count
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

_NOTICES = (Kind.REVOKE, Kind.JOIN, Kind.LEAVE, Kind.SYSTEM, Kind.PAT)

_m = messages.c
_LATEST = (
    select(*(_m[name] for name in CountedLine.__annotations__))
    .where(_m.account == bindparam("account"), _m.chat == bindparam("chat"))
    .where(_m.erased_at.is_(None), *(_m.kind != kind.value for kind in _NOTICES))
    .order_by(_m.at.desc(), _m.seq.desc())
    .limit(MAX_LINES)
)


def participation_in(asked: CountParticipation, tx: Tx) -> Participation:
    """Counts the group's latest lines, less those of the erased and the forgotten."""
    tombstones = Tombstones.load(tx).or_forgotten
    return count(
        [
            line
            for line in reversed(tx.rows_as(CountedLine, _LATEST, **vars(asked)))
            if not tombstones.covers(asked.account, [line.sender], line.at, chat=asked.chat)
        ]
    )
