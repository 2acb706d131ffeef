"""A stretch of one chat, in the order that it was said: history is archived in any order."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import func, select, tuple_

from yanshi_contracts.ingest.browsing import Conversation
from yanshi_ingest.browsing.shown import SHOWN, listed
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.errors import NotFound

Side = Literal["before", "after", "around"]

_m = messages.c
_PLACE = tuple_(_m.at, _m.seq)


def stretch(
    tx: Tx, account: str, chat: str, side: Side, anchor: str | None, limit: int
) -> Conversation:
    """Without an anchor, the chat's end."""
    here = (_m.account == account, _m.chat == chat)
    mark = tx.scalar(select(func.max(_m.seq)).where(*here)) or 0
    backward = SHOWN.where(*here).order_by(_m.at.desc(), _m.seq.desc())
    later: Sequence[AnyRow] = ()
    room_after = {"before": 0, "around": (limit + 1) // 2, "after": limit}[side]
    if anchor is not None:
        if (place := tx.row(select(_m.at, _m.seq).where(*here, _m.id == anchor))) is None:
            raise NotFound(f"That chat has no message {anchor!r}.")
        border = (place.at, place.seq + (side == "after"))
        # The bare bounds on the time let the index be used.
        backward = backward.where(_m.at <= place.at, border > _PLACE)
        forward = SHOWN.where(*here, _m.at >= place.at, border <= _PLACE).order_by(_m.at, _m.seq)
        later = tx.rows(forward.limit(room_after + 1))
    room_before = 0 if side == "after" else limit - len(later[:room_after])
    earlier = tx.rows(backward.limit(room_before + 1))
    return Conversation(
        items=listed([*reversed(earlier[:room_before]), *later[:room_after]]),
        has_earlier=len(earlier) > room_before,
        has_later=len(later) > room_after,
        mark=str(mark),
    )
