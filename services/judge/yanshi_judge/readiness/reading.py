"""Each chat's readiness, from the turns of the last twelve weeks."""

from datetime import datetime, time, timedelta

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.likeness.readiness import Readiness
from yanshi_judge.chats import store as chats
from yanshi_judge.lessons import turn_store
from yanshi_judge.lessons.recorder import monday_of
from yanshi_judge.lessons.turn_store import TurnCount
from yanshi_judge.readiness.advice import readiness_of
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings

_WEEKS = 12
_TIME_TO_ANSWER = timedelta(hours=1)


def read_readiness(
    tx: Tx, settings: Settings, account: str, chat: str | None, now: datetime
) -> list[Readiness]:
    """Returns the readiness of one chat, or of each in which the twin drafts or has drafted."""
    tx.expect_slow()
    local = settings.local_time(account, now)
    first_day = monday_of(local.date()) - timedelta(weeks=_WEEKS - 1)
    since = datetime.combine(first_day, time(), local.tzinfo)
    by_chat: dict[str, list[TurnCount]] = {}
    for count in turn_store.counts(tx, account, chat, since, unsettled_after=now - _TIME_TO_ANSWER):
        by_chat.setdefault(count.chat, []).append(count)
    names = {chat} if chat else {*by_chat, *chats.given_settings(tx, account)} - {ACCOUNT_DEFAULTS}
    in_force = chats.settings_of(tx, [(account, name) for name in names])
    found = [
        readiness_of(key[1], own.mode, by_chat.get(key[1], ()))
        for key, own in in_force.items()
        if chat or (key not in settings.owner_chats() and (own.may_draft or key[1] in by_chat))
    ]
    return sorted(found, key=lambda each: (-each.turns, -each.written, each.chat))
