"""Many chats' settings at once, and counts of runs."""

from typing import Any

from pydantic import Field

from yanshi_contracts.common.base import MAX_IDS, Body, Contract, Id
from yanshi_contracts.judge.chats import ChatChange, ChatInForce
from yanshi_contracts.judge.turns import Verdict


class SetChat(ChatInForce):
    chat: str
    pause: str | None
    """The guard behind `paused`."""
    own: dict[str, Any]
    """The settings that were given for this very chat."""
    blocked_and_erased: tuple[str, ...] = ()
    """Those of `blocked` who were erased. The block stays, and no page may show who they are."""


class BulkChange(Body):
    chats: list[Id] = Field(min_length=1, max_length=MAX_IDS)
    change: ChatChange


class VerdictCount(Contract):
    verdict: Verdict | None
    guard: str | None
    """Null where the judge model chose."""
    runs: int
    said: int = 0
    """Those in which the twin's words went out, to anyone but the owner."""
