"""Each chat's settings and state in SQL."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, or_, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, ChatSettings, Mode
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_judge.personas import store as personas
from yanshi_judge.tables import chats
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.database.transaction import AnyRow, Tx, dump_json
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput
from yanshi_runtime.service.context import ServiceContext

ChatKey = tuple[str, str]
"""An account, and a chat of it."""

EVERYWHERE: ChatKey = ("*", ACCOUNT_DEFAULTS)
"""Its pause is the switch for everything. No account can have this name."""

FOR_EVER = datetime(3000, 1, 1, tzinfo=UTC)
_LISTS_THAT_ADD_UP = ("blocked", "banned_words", "keywords")
_WANTED = (chats.c.chat.in_(bindparam("chats")), chats.c.account.in_(bindparam("accounts")))
_SETTINGS = select(chats.c.account, chats.c.chat, chats.c.own).where(*_WANTED)
_ROWS = select(chats).where(*_WANTED)


@dataclass(frozen=True, slots=True)
class Chat:
    settings: ChatSettings
    pause: Guard | None
    pulse: str | None
    cut_at: int
    _own: AnyRow | None
    _defaults: AnyRow | None

    def is_over_budget(self, today: date) -> bool:
        budgets = (
            (self._own, self.settings.daily_tokens),
            (self._defaults, self.settings.account_daily_tokens),
        )
        return any(
            row is not None and row.spent_on == today and 0 < budget <= row.spent
            for row, budget in budgets
        )


def settings_of(tx: Tx, keys: Collection[ChatKey]) -> dict[ChatKey, ChatSettings]:
    own = {(account, chat): own for account, chat, own in tx.rows(_SETTINGS, **_wanted(keys))}
    return {key: _in_force(own.get((key[0], ACCOUNT_DEFAULTS)), own.get(key)) for key in keys}


def states_of(tx: Tx, keys: Collection[ChatKey], now: datetime) -> dict[ChatKey, Chat]:
    rows = {(row.account, row.chat): row for row in tx.rows(_ROWS, **_wanted([*keys, EVERYWHERE]))}
    states = {}
    for key in keys:
        own, defaults = rows.get(key), rows.get((key[0], ACCOUNT_DEFAULTS))
        states[key] = Chat(
            _in_force(defaults.own if defaults else None, own.own if own else None),
            _pause(rows.get(EVERYWHERE), now) or _pause(own, now),
            own.pulse if own else None,
            (own.cut_at if own else None) or 0,
            own,
            defaults,
        )
    return states


def state_of(tx: Tx, key: ChatKey, now: datetime) -> Chat:
    return states_of(tx, [key], now)[key]


def own_settings(tx: Tx, key: ChatKey) -> dict[str, Any]:
    """Those that were given for this very chat."""
    return dict(json.loads(tx.scalar(select(chats.c.own).filter_by(**place(key))) or "{}"))


def given_settings(tx: Tx, account: str, among: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    """`own_settings` of each chat that has any, by id, less those that an erasure switched off."""
    query = select(chats.c.chat, chats.c.own).filter_by(account=account).where(chats.c.own != "{}")
    rows = tx.rows((query.where(chats.c.chat.in_(among)) if among else query).order_by("chat"))
    given = {chat: json.loads(own) for chat, own in rows}
    erased = Tombstones.load(tx).erased_at if not among else {}
    return {
        chat: own
        for chat, own in given.items()
        if (account, chat) not in erased or own.get("mode") != Mode.OFF
    }


def change_chat(context: ServiceContext, tx: Tx, key: ChatKey, change: ChatChange) -> None:
    if change.persona is not None and personas.named(tx, change.persona) is None:
        raise BadInput(f"There is no persona {change.persona!r}. Make it with PUT /personas/NAME.")
    if change.account_daily_tokens is not None and key[1] != ACCOUNT_DEFAULTS:
        raise BadInput("account_daily_tokens belongs to the chat `*`. A chat has daily_tokens.")
    if change.circle is not None and key[1] == ACCOUNT_DEFAULTS:
        raise BadInput("judge.chats.circle_for_all")
    lock_chats(tx, [key])
    earlier = tx.row(select(chats.c.own, chats.c.version).filter_by(**place(key)))
    own, version = earlier or (None, None)
    merged = json.loads(own or "{}") | change.model_dump(exclude_unset=True)
    kept = {name: value for name, value in merged.items() if value is not None}
    version = (version or 0) + 1
    put_state(tx, key, own=dump_json(kept), version=version)
    told = {name: kept.get(name) for name in ("mode", "persona", "blocked", "circle")} | place(key)
    told |= {"version": version, "at": context.clock.now()}
    context.journal.emit(tx, [ChatConfigured.model_validate(told)])
    newly = set(kept.get("blocked", ())) - set(json.loads(own or "{}").get("blocked", ()))
    context.withdraw(tx, blocking(key, sorted(newly), context.clock.now()))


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
    """A longer pause that is already in force stays."""
    tx.insert_new(chats, [place(key)])
    is_shorter = or_(chats.c.paused_until.is_(None), chats.c.paused_until < until)
    longer = update(chats).filter_by(**place(key)).where(is_shorter)
    tx.execute(longer.values(pause=why, paused_until=until))


def resume(tx: Tx, key: ChatKey) -> None:
    put_state(tx, key, pause=None, paused_until=None)


def set_switch(tx: Tx, *, paused: bool) -> None:
    if paused:
        pause(tx, EVERYWHERE, Guard.PAUSED, FOR_EVER)
    else:
        resume(tx, EVERYWHERE)


def lock_chats(tx: Tx, keys: Collection[ChatKey]) -> None:
    tx.lock(f"{account}/{chat}" for account, chat in keys)


def place(key: ChatKey) -> dict[str, Any]:
    return {"account": key[0], "chat": key[1]}


def _wanted(keys: Collection[ChatKey]) -> dict[str, list[str]]:
    return {
        "chats": list({ACCOUNT_DEFAULTS, *(chat for _, chat in keys)}),
        "accounts": list({account for account, _ in keys}),
    }


def _pause(row: AnyRow | None, now: datetime) -> Guard | None:
    return Guard(row.pause) if row and row.pause and now < row.paused_until else None


@lru_cache(maxsize=1024)
def _in_force(defaults: str | None, own: str | None) -> ChatSettings:
    under, over = json.loads(defaults or "{}"), json.loads(own or "{}")
    lists = {
        name: list(dict.fromkeys([*under.get(name, ()), *over.get(name, ())]))
        for name in _LISTS_THAT_ADD_UP
    }
    return ChatSettings(**under | over | lists)
