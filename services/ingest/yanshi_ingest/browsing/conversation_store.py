"""A stretch of one chat, in the order that it was said: history is archived in any order."""

from typing import Literal

from sqlalchemy import ColumnElement, func, select, true

from yanshi_contracts.ingest.browsing import Conversation
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_ingest.browsing.store import SHOWN, listed
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound

Side = Literal["before", "after", "around"]

_m = messages.c


def read_conversation(
    tx: Tx, account: str, chat: str, side: Side, anchor: str | None, limit: int
) -> Conversation:
    """Returns the messages on that side of the anchor or, without one, the chat's last."""
    here = (_m.account == account, _m.chat == chat)
    mark = tx.scalar(select(func.max(_m.seq)).where(*here)) or 0

    def read(ranges: list[ColumnElement[bool]], count: int, *, back: bool) -> list[ListedMessage]:
        order = (_m.at.desc(), _m.seq.desc()) if back else (_m.at, _m.seq)
        found: list[ListedMessage] = []
        for condition in ranges:
            found += listed(
                tx, SHOWN.where(*here, condition).order_by(*order).limit(count - len(found))
            )
        return found

    before: list[ColumnElement[bool]] = [true()]
    after: list[ColumnElement[bool]] = []
    if anchor is not None:
        if (place := tx.row(select(_m.at, _m.seq).where(*here, _m.id == anchor))) is None:
            raise NotFound("ingest.browsing.no_message", id=anchor)
        border = place.seq + 1 if side == "after" else place.seq
        # Two seeks each: comparing `(at, seq)` would walk all the lines that share the time.
        before = [(_m.at == place.at) & (_m.seq < border), _m.at < place.at]
        after = [(_m.at == place.at) & (_m.seq >= border), _m.at > place.at]
    room_after = {"before": 0, "around": (limit + 1) // 2, "after": limit}[side]
    later = read(after, room_after + 1, back=False)
    room_before = 0 if side == "after" else limit - len(later[:room_after])
    earlier = read(before, room_before + 1, back=True)
    return Conversation(
        items=[*reversed(earlier[:room_before]), *later[:room_after]],
        has_earlier=len(earlier) > room_before,
        has_later=len(later) > room_after,
        mark=str(mark),
    )
