"""The chats in which someone wrote on a day, with their last lines."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.ingest.lines import FoundLine
from yanshi_judge.reading import store
from yanshi_judge.reading.scope import Scope
from yanshi_judge.reading.store import Speaker
from yanshi_runtime.database.transaction import Tx

MAX_CHATS = 40
_LINES = 6


@dataclass(frozen=True)
class ActiveChat:
    chat: str
    said: int
    """How many lines others wrote."""
    addressed: int
    """How many of those were to the account."""
    lines: list[FoundLine]
    """The latest first. In a group that called on the account, just those lines."""


def active_chats(
    tx: Tx, scope: Scope, account: str, since: datetime, until: datetime
) -> tuple[list[ActiveChat], int]:
    """Returns the chats, with those that called on the account first, and how many more wrote."""
    by_chat = defaultdict[str, list[Speaker]](list)
    for each in store.speakers(tx, account, since, until):
        key = (account, each.chat)
        if scope.has_chat(key) and scope.has_people(key, {each.sender: each.last_at}):
            by_chat[each.chat].append(each)

    def weight(chat: str) -> tuple[bool, datetime]:
        speakers = by_chat[chat]
        return any(each.addressed for each in speakers), max(each.last_at for each in speakers)

    active = []
    for chat in sorted(by_chat, key=weight, reverse=True)[:MAX_CHATS]:
        key, addressed = (account, chat), sum(each.addressed for each in by_chat[chat])
        only_addressed = addressed > 0 and scope.is_group(key)
        last = store.latest_lines(
            tx, key, since, until, only_addressed=only_addressed, limit=_LINES
        )
        said = sum(each.said for each in by_chat[chat])
        active.append(ActiveChat(chat, said, addressed, scope.lines(account, last)))
    return active, len(by_chat) - len(active)
