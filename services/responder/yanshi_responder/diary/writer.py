"""The nightly diary. Code writes it from the record, so each item is true."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial

from yanshi_contracts.common.words import say
from yanshi_contracts.ingest.lookups import FindNames
from yanshi_contracts.responder.diary import Day, DayPromises, DayRuns, Item, Span, Topic
from yanshi_contracts.responder.tools import MessageRequested
from yanshi_responder.diary import store
from yanshi_responder.diary.text import diary_text
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, together
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings

NO_REPEAT_FOR = timedelta(days=14)
_DAY = timedelta(days=1)
_LONGEST_SLEEP = timedelta(minutes=10)
_SHOWN_PER_TOPIC = 6


@dataclass(frozen=True)
class DiaryWriter:
    settings: Settings
    clock: Clock
    database: Database
    bus: Bus
    journal: Journal
    restored_at: Callable[[], datetime]

    async def run(self) -> None:
        alarm = Alarm(self.clock)
        accounts = [name for name, each in self.settings.accounts.items() if each.owner_chat]
        written: dict[str, date] = {}
        while True:
            for account in accounts:
                until = self._last_night(account)
                if written.get(account) != until.date():
                    await self._write(account, until)
                    written[account] = until.date()
                alarm.set(until + _DAY)
            await alarm.wait(at_most=_LONGEST_SLEEP)

    def _last_night(self, account: str) -> datetime:
        settings = self.settings
        now = settings.local_time(account, self.clock.now())
        tonight = datetime.combine(now.date(), time(settings.diary.hour), now.tzinfo)
        return tonight if tonight <= now else tonight - _DAY

    async def _write(self, account: str, until: datetime) -> None:
        """Writes the diary of the day up to `until`. A missed night is made up until the next."""
        is_written = await self.database.read(partial(store.is_written, account, until.date()))
        if is_written or until <= self.restored_at():
            return
        span = Span(account=account, after=until - _DAY, until=until)
        promises = await self.bus.ask(DayPromises(**vars(span)), timeout_s=20)
        found = await self.bus.ask(DayRuns(**vars(span), promised=promises.items), timeout_s=20)
        names = await self._names(account, {item.chat for item in found.items})
        await self.database.write(partial(self._keep, account, until, found, names))

    async def _names(self, account: str, chats: Collection[str]) -> dict[str, str]:
        """Returns what the owner calls these chats. While ingest is down, none is known."""
        try:
            found = await self.bus.ask(FindNames(account=account, ids=tuple(chats)), timeout_s=5)
        except Outage:
            return {}
        return {each.id: each.remark or each.name for each in found.items}

    def _keep(
        self, account: str, until: datetime, found: Day, names: Mapping[str, str], tx: Tx
    ) -> None:
        tombstones, day = Tombstones.load(tx).or_forgotten, until.date()
        told = set(map(_gist, store.items_since(tx, account, day - NO_REPEAT_FOR)))
        items = [item for item in found.items if not tombstones.covers_any(account, item.people)]
        waiting = [item for item in items if item.topic is Topic.NEEDS_OWNER]
        fresh = _fresh([item for item in items if item.topic is not Topic.NEEDS_OWNER], told)
        shown = [
            item
            for topic in Topic
            for item in [each for each in fresh if each.topic is topic][:_SHOWN_PER_TOPIC]
        ]
        left_out = len(fresh) - len(shown)
        shown = [*waiting, *shown]
        people = together(*(item.people for item in shown))
        if store.add(tx, account, day, shown) and shown:
            words = MessageRequested(
                account=account,
                occasion="diary",
                at=until,
                people=people,
                title=say("zh", "responder.diary.title", month=day.month, day=day.day),
                detail=diary_text(
                    shown, names, left_out=left_out, open_left_out=found.open_left_out
                ),
            )
            self.journal.emit(tx, [words])


def _gist(item: Item) -> tuple[str, str, str]:
    return item.topic, item.chat, re.sub(r"\W", "", item.text).casefold()


def _fresh(items: Sequence[Item], told: Collection[tuple[str, str, str]]) -> list[Item]:
    return [item for gist, item in {_gist(i): i for i in items}.items() if gist not in told]
