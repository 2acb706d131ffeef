"""Whether a 闭嘴 in a group is meant for the twin. No clock or database inside."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from yanshi_contracts.ingest.messages import MessageArchived, Origin

LINES_BEFORE = 6
_WITHIN = timedelta(minutes=5)


class LineBefore(NamedTuple):
    sender: str
    origin: str
    text: str | None
    addressed: bool
    at: datetime


def is_for_twin(hush: MessageArchived, before: Sequence[LineBefore]) -> bool:
    """Returns whether a 闭嘴 that names nobody answers the twin. `before` is latest first.

    It does if the twin was the last to speak, apart from its sender, or they had just called it.
    """
    if hush.quotes or hush.quoted:
        return False
    for line in before:
        if hush.at - line.at > _WITHIN:
            return False
        if line.origin in (Origin.TWIN, Origin.UNSURE):
            return True
        if line.sender != hush.sender:
            return False
        if line.addressed or "@" in (line.text or ""):
            return line.addressed
    return False
