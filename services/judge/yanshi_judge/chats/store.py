"""Each chat's settings and state in SQL."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, or_, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.ingest.contacts import GroupNamed
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatSettings, Mode
from yanshi_contracts.judge.owner.about import Circle
from yanshi_judge.tables import ChatRow, chats, lines
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.erasure.tombstones import Tombstones

ChatKey = tuple[str, str]
"""An account, and a chat of it."""

EVERYWHERE: ChatKey = ("*", ACCOUNT_DEFAULTS)
"""This key's pause is the switch for everything. No account can have this name."""

FOR_EVER = datetime(3000, 1, 1, tzinfo=UTC)
_GONE_AFTER = timedelta(days=7)
_LISTS_THAT_ADD_UP = ("blocked", "banned_words", "keywords")
_WANTED = (chats.c.chat.in_(bindparam("chats")), chats.c.account.in_(bindparam("accounts")))
_SETTINGS = select(chats.c.account, chats.c.chat, chats.c.own).where(*_WANTED)
_ROWS = select(chats).where(*_WANTED)


@dataclass(frozen=True, slots=True)
class Chat:
    """A chat's settings in force, and its state."""

    settings: ChatSettings
    pause: Guard | None
    pulse: str | None
    cut_at: int
    name: str
    """A group's own name, where that is known."""
    _own: ChatRow | None
    _defaults: ChatRow | None

    @property
    def owner_seen_at(self) -> datetime | None:
        return self._defaults.owner_seen_at if self._defaults else None

    def is_owner_away(self, now: datetime) -> bool:
        """Whether the owner said that they are away, or has given no sign for a week."""
        away_until = self._defaults.owner_away_until if self._defaults else None
        return now < (away_until or now) or now - (self.owner_seen_at or now) > _GONE_AFTER

    def is_over_budget(self, today: date) -> bool:
        budgets = (
            (self._own, self.settings.daily_tokens),
            (self._defaults, self.settings.account_daily_tokens),
        )
        return any(
            row is not None and row.spent_on == today and 0 < budget <= (row.spent or 0)
            for row, budget in budgets
        )


def settings_of(tx: Tx, keys: Collection[ChatKey]) -> dict[ChatKey, ChatSettings]:
    own = {(account, chat): own for account, chat, own in tx.rows(_SETTINGS, **_wanted(keys))}
    return {key: _in_force(own.get((key[0], ACCOUNT_DEFAULTS)), own.get(key)) for key in keys}


def states_of(tx: Tx, keys: Collection[ChatKey], now: datetime) -> dict[ChatKey, Chat]:
    found = tx.rows_as(ChatRow, _ROWS, **_wanted([*keys, EVERYWHERE]))
    rows = {(row.account, row.chat): row for row in found}
    states = {}
    for key in keys:
        own, defaults = rows.get(key), rows.get((key[0], ACCOUNT_DEFAULTS))
        states[key] = Chat(
            _in_force(defaults.own if defaults else None, own.own if own else None),
            _pause(rows.get(EVERYWHERE), now) or _pause(own, now),
            own.pulse if own else None,
            (own.cut_at if own else None) or 0,
            (own.name if own else None) or "",
            own,
            defaults,
        )
    return states


def state_of(tx: Tx, key: ChatKey, now: datetime) -> Chat:
    return states_of(tx, [key], now)[key]


def own_settings(tx: Tx, key: ChatKey) -> dict[str, Any]:
    """Returns the settings that were given for this very chat."""
    return dict(json.loads(tx.scalar(select(chats.c.own).filter_by(**place(key))) or "{}"))


def given_settings(tx: Tx, account: str, among: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    """Returns each chat's own settings by its id, less chats that an erasure switched off."""
    query = select(chats.c.chat, chats.c.own).filter_by(account=account).where(chats.c.own != "{}")
    rows = tx.rows((query.where(chats.c.chat.in_(among)) if among else query).order_by("chat"))
    given = {chat: json.loads(own) for chat, own in rows}
    erased = Tombstones.load(tx).erased_at if not among else {}
    return {
        chat: own
        for chat, own in given.items()
        if (account, chat) not in erased or own.get("mode") != Mode.OFF
    }


def circles_of(tx: Tx, account: str) -> list[Circle]:
    members = defaultdict(list)
    for chat, own in given_settings(tx, account).items():
        if circle := own.get("circle"):
            members[circle].append(chat)
    return [Circle(name=name, chats=tuple(members[name])) for name in sorted(members)]


def name_groups(tx: Tx, named: Sequence[GroupNamed]) -> None:
    names = {(each.account, each.chat): each.name for each in named}
    lock_chats(tx, names)
    for key, name in names.items():
        put_state(tx, key, name=name)


def save_settings(tx: Tx, key: ChatKey, own: dict[str, Any]) -> int:
    """Replaces a chat's own settings, and returns their new version. Lock the chat first."""
    version = int(tx.scalar(select(chats.c.version).filter_by(**place(key))) or 0) + 1
    put_state(tx, key, own=dump_json(own), version=version)
    return version


def known_chats(tx: Tx, account: str) -> list[ChatKey]:
    """Returns the account's chats that have settings or state."""
    known = select(chats.c.chat).filter_by(account=account).where(chats.c.chat != ACCOUNT_DEFAULTS)
    return [(account, chat) for (chat,) in tx.rows(known)]


def make_known(tx: Tx, keys: Collection[ChatKey]) -> None:
    tx.insert_new(chats, [place(key) for key in keys])


def stated_as_group(tx: Tx, key: ChatKey) -> bool:
    """Returns whether the chat's latest message was stated to be in a group."""
    stated = select(lines.c.in_group).filter_by(**place(key)).where(lines.c.in_group.is_not(None))
    return bool(tx.scalar(stated.order_by(lines.c.seq.desc()).limit(1)))


def blocking(key: ChatKey, people: Collection[str], at: datetime) -> list[WordsWithdrawn]:
    """Returns the acts that block these people in a chat, or with `*` in the whole account."""
    chat = "" if key[1] == ACCOUNT_DEFAULTS else key[1]
    return [
        WordsWithdrawn(kind=Act.BLOCK, account=key[0], chat=chat, person=person, at=at)
        for person in people
    ]


def put_state(tx: Tx, key: ChatKey, **values: Any) -> None:
    tx.upsert(chats, [place(key) | values])


def pause(tx: Tx, key: ChatKey, why: Guard, until: datetime) -> None:
    """Pauses a chat, unless a longer pause is already in force."""
    tx.insert_new(chats, [place(key)])
    is_shorter = or_(chats.c.paused_until.is_(None), chats.c.paused_until < until)
    longer = update(chats).filter_by(**place(key)).where(is_shorter)
    tx.execute(longer.values(pause=why, paused_until=until))


def copy_pause(tx: Tx, old: ChatKey, new: ChatKey) -> None:
    row = tx.row_as(ChatRow, select(chats).filter_by(**place(old)))
    if row is not None and row.pause:
        put_state(tx, new, pause=row.pause, paused_until=row.paused_until)


def resume(tx: Tx, key: ChatKey) -> None:
    put_state(tx, key, pause=None, paused_until=None)


def set_switch(tx: Tx, *, paused: bool) -> None:
    """Pauses or resumes every chat of every account."""
    if paused:
        pause(tx, EVERYWHERE, Guard.PAUSED, FOR_EVER)
    else:
        resume(tx, EVERYWHERE)


def lock_chats(tx: Tx, keys: Collection[ChatKey]) -> None:
    tx.lock(f"{account}/{chat}" for account, chat in keys)


def place(key: ChatKey) -> dict[str, Any]:
    """Returns the key as columns."""
    return {"account": key[0], "chat": key[1]}


def _wanted(keys: Collection[ChatKey]) -> dict[str, list[str]]:
    return {
        "chats": list({ACCOUNT_DEFAULTS, *(chat for _, chat in keys)}),
        "accounts": list({account for account, _ in keys}),
    }


def _pause(row: ChatRow | None, now: datetime) -> Guard | None:
    if row is None or row.pause is None or row.paused_until is None:
        return None
    return Guard(row.pause) if now < row.paused_until else None


@lru_cache(maxsize=1024)
def _in_force(defaults: str | None, own: str | None) -> ChatSettings:
    under, over = json.loads(defaults or "{}"), json.loads(own or "{}")
    lists = {
        name: list(dict.fromkeys([*under.get(name, ()), *over.get(name, ())]))
        for name in _LISTS_THAT_ADD_UP
    }
    return ChatSettings(**under | over | lists)
