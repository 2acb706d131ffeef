"""Keeps each chat's routines, as schedules, in step with its settings."""

from collections.abc import Mapping
from functools import partial

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatSettings
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.schedules import routines, store
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


class RoutineArmer:
    def __init__(self, settings: Settings, clock: Clock, alarm: Alarm) -> None:
        self._settings = settings
        self._clock = clock
        self._alarm = alarm
        self.has_commands = False
        """Some chat has commands on, so the calendar is worth having at hand."""
        self._armed: dict[ChatKey, dict[str, str]] = {}

    def update(self, tx: Tx, key: ChatKey) -> None:
        """Follows a change to a chat's settings, or with `*` to those of all its account's."""
        self._expect_commands(tx, chats.settings_of(tx, [key]))
        keys = chats.known_chats(tx, key[0]) if key[1] == ACCOUNT_DEFAULTS else [key]
        self._arm(tx, chats.settings_of(tx, keys))

    def heard(self, tx: Tx, settings: Mapping[ChatKey, ChatSettings]) -> None:
        """Gives its routines to a chat that has only the account's settings, once it speaks."""
        self._expect_commands(tx, settings)
        unarmed = {
            key: own
            for key, own in settings.items()
            if (wanted := self.wanted(tx, key, own)) and wanted != self._armed.get(key)
        }
        if unarmed:
            chats.make_known(tx, unarmed)
            self._arm(tx, unarmed)

    def wanted(self, tx: Tx, key: ChatKey, settings: ChatSettings) -> dict[str, str]:
        """Returns the chat's routines, each with its cron."""
        return routines.wanted(settings, in_group=is_group(tx, self._settings, *key))

    def _expect_commands(self, tx: Tx, settings: Mapping[ChatKey, ChatSettings]) -> None:
        def wake_runner() -> None:
            self.has_commands = True
            self._alarm.set(self._clock.now())

        if not self.has_commands and any(own.commands for own in settings.values()):
            tx.after_commit(wake_runner)

    def _arm(self, tx: Tx, settings: Mapping[ChatKey, ChatSettings]) -> None:
        wanted = {key: self.wanted(tx, key, own) for key, own in settings.items()}
        for key, crons in wanted.items():
            now = self._settings.local_time(key[0], self._clock.now())
            if due_at := store.set_routines(tx, key, crons, now):
                tx.after_commit(partial(self._alarm.set, due_at))
        armed = {key: crons for key, crons in wanted.items() if crons or key in self._armed}
        tx.after_commit(lambda: self._armed.update(armed))
