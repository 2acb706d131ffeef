"""Changes a chat's settings, with all that follows from a change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, Mode
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.chats.tool_names import check_tools
from yanshi_judge.personas import store as personas
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.errors import BadInput
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings

_ANNOUNCED = ChatConfigured.model_fields.keys() & ChatChange.model_fields.keys()
"""The settings that other services follow."""


@dataclass(frozen=True)
class ChatEditor:
    settings: Settings
    clock: Clock
    journal: Journal
    withdraw: Withdraw
    update_routines: Callable[[Tx, ChatKey], None]

    def change(self, tx: Tx, key: ChatKey, change: ChatChange) -> None:
        """Stores the change, tells the other services, and blocks whomever it adds."""
        self._check(tx, key, change)
        self._store(tx, key, change.model_dump(exclude_unset=True))

    def _store(self, tx: Tx, key: ChatKey, changes: dict[str, Any]) -> None:
        chats.lock_chats(tx, [key])
        before, now = chats.own_settings(tx, key), self.clock.now()
        merged = before | changes
        after = {name: value for name, value in merged.items() if value is not None}
        if self._starts_off(key):
            after.setdefault("mode", Mode.OFF)
        version = chats.save_settings(tx, key, after)
        announced = {name: after.get(name) for name in _ANNOUNCED} | chats.place(key)
        event = ChatConfigured.model_validate(announced | {"version": version, "at": now})
        self.journal.emit(tx, [event])
        newly_blocked = set(after.get("blocked", ())) - set(before.get("blocked", ()))
        self.withdraw(tx, chats.blocking(key, sorted(newly_blocked), now))
        self.update_routines(tx, key)

    def keep_off(self, tx: Tx, key: ChatKey) -> None:
        """Gives a chat that anyone can open the mode `off`, unless it has a mode of its own."""
        if self.has_no_mode(tx, key):
            self._store(tx, key, {})

    def has_no_mode(self, tx: Tx, key: ChatKey) -> bool:
        """Whether a chat takes no mode from `*`, and has not been given its own."""
        return self._starts_off(key) and "mode" not in chats.own_settings(tx, key)

    def _starts_off(self, key: ChatKey) -> bool:
        return key[1] != ACCOUNT_DEFAULTS and app_of(self.settings, key[0]).starts_off(key[1])

    def carry_over(self, tx: Tx, old: ChatKey, new: ChatKey) -> None:
        """Gives a group's new id the settings and the pause of its old one, if it has none yet."""
        chats.lock_chats(tx, [old, new])
        settings = chats.own_settings(tx, old)
        if settings and chats.own_settings(tx, new) in ({}, {"mode": Mode.OFF}):
            self._store(tx, new, settings)
            chats.copy_pause(tx, old, new)

    def _check(self, tx: Tx, key: ChatKey, change: ChatChange) -> None:
        check_tools(self.settings.tools, change.tools or ())
        if change.persona is not None:
            # So that the persona is not deleted before this commits.
            tx.lock([change.persona])
            if personas.named(tx, change.persona) is None:
                raise BadInput("judge.chats.no_persona", name=change.persona)
        is_defaults = key[1] == ACCOUNT_DEFAULTS
        if change.account_daily_tokens is not None and not is_defaults:
            raise BadInput("judge.chats.account_budget_for_one")
        if change.circle is not None and is_defaults:
            raise BadInput("judge.chats.circle_for_all")
