"""The nightly diary. Code writes it from the record, so each item is true and cites its lines."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial

from sqlalchemy import select

from yanshi_contracts.responder.diary import DayPromises, DayRuns, Item, Topic
from yanshi_contracts.responder.tools import MessageRequested
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_responder.tables import diaries
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, together
from yanshi_runtime.service.context import ServiceContext

NO_REPEAT_FOR = timedelta(days=14)
_DAY = timedelta(days=1)
_LONGEST_SLEEP = timedelta(minutes=10)
_SHOWN_PER_TOPIC = 6
_HEADINGS = {
    Topic.TALKED: "我和谁聊了",
    Topic.PROMISED: "我答应了",
    Topic.DECLINED: "我没搭理",
    Topic.NEEDS_OWNER: "要你来定",
}


class Diarist:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        settings = context.settings
        self._accounts = [name for name, each in settings.accounts.items() if each.owner_chat]

    async def run(self) -> None:
        alarm = Alarm(self._context.clock)
        written: dict[str, date] = {}
        while True:
            for account in self._accounts:
                until = self._last_night(account)
                if written.get(account) != until.date():
                    await self._write(account, until)
                    written[account] = until.date()
                alarm.set(until + _DAY)
            await alarm.wait(at_most=_LONGEST_SLEEP)

    def _last_night(self, account: str) -> datetime:
        settings = self._context.settings
        now = settings.local_time(account, self._context.clock.now())
        tonight = datetime.combine(now.date(), time(settings.diary.hour), now.tzinfo)
        return tonight if tonight <= now else tonight - _DAY

    async def _write(self, account: str, until: datetime) -> None:
        """A night that was missed is made up for until the next."""
        context, this = self._context, (diaries.c.account == account, diaries.c.day == until.date())
        written = await context.database.read(lambda tx: tx.count(diaries, *this))
        if written or until <= context.restored_at:
            return
        items: list[Item] = []
        for kind in (DayRuns, DayPromises):
            request = kind(account=account, after=until - _DAY, until=until)
            items += (await context.bus.ask(request, timeout_s=20)).items
        await context.database.write(partial(self._keep, account, until, items))

    def _keep(self, account: str, until: datetime, items: Sequence[Item], tx: Tx) -> None:
        tombstones, day = Tombstones.load(tx).or_forgotten, until.date()
        lately = select(diaries.c["items"]).filter_by(account=account)
        earlier = tx.rows(lately.where(diaries.c.day >= day - NO_REPEAT_FOR))
        told = {_gist(Item(**each)) for (some,) in earlier for each in some or ()}
        fresh = _fresh([i for i in items if not tombstones.covers_any(account, i.people)], told)
        shown = [
            item
            for topic in Topic
            for item in [each for each in fresh if each.topic is topic][:_SHOWN_PER_TOPIC]
        ]
        people = together(*(item.people for item in shown))
        row = {"account": account, "day": day, "items": shown, "people": list(people)}
        if tx.insert_new(diaries, [row], "day") and shown:
            words = MessageRequested(
                account=account,
                occasion="diary",
                at=until,
                people=people,
                title=f"{day.month}月{day.day}日的日记",
                detail=_account_of(shown, len(fresh) - len(shown), until),
            )
            self._context.journal.emit(tx, [words])


def _gist(item: Item) -> tuple[str, str, str]:
    return item.topic, item.chat, re.sub(r"\W", "", item.text).casefold()


def _fresh(items: Sequence[Item], told: Collection[tuple[str, str, str]]) -> list[Item]:
    return [item for gist, item in {_gist(i): i for i in items}.items() if gist not in told]


def _account_of(items: Sequence[Item], left_out: int, until: datetime) -> str:
    lines = []
    for topic, heading in _HEADINGS.items():
        if own := [item for item in items if item.topic is topic]:
            lines.append(f"{heading}：")
        for item in own:
            who = f"「{as_data(item.who[:MAX_NAME_CHARS] or item.chat)}」"
            when = f"{item.at.astimezone(until.tzinfo):%H:%M}"
            lines.append(f"· {when} {who}{as_data(item.text)}（消息 {item.messages[0]}）")
    return "\n".join([*lines, *([f"另有 {left_out} 件没写。"] if left_out else [])])
