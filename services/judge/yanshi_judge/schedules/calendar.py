"""China's working calendar: holidays, the breaks around them, and make-up workdays."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cached_property

from yanshi_runtime.errors import Outage
from yanshi_runtime.processes.run import run_in_subprocess
from yanshi_runtime.settings.root import Settings

WORK_STARTS, LUNCH_STARTS, LUNCH_ENDS, WORK_ENDS = time(9), time(12), time(14), time(18)
DAY = timedelta(days=1)

_FESTIVALS = ("元旦", "春节", "清明节", "劳动节", "端午节", "中秋节", "国庆节")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MAKE_UP_REACH = timedelta(days=10)


@dataclass(frozen=True)
class Break:
    """Days off in a row, with a holiday among them."""

    name: str
    first: date
    last: date
    make_up_days: tuple[date, ...]


@dataclass(frozen=True)
class Calendar:
    holidays: Mapping[date, Sequence[str]]
    make_up_days: frozenset[date]

    def is_published(self, year: int) -> bool:
        """Returns whether the year's schedule is out. Until then it has no make-up days."""
        return any(day.year == year for day in self.make_up_days)

    def is_workday(self, day: date) -> bool:
        return day in self.make_up_days or (day.weekday() < 5 and day not in self.holidays)

    def festivals(self, year: int) -> dict[str, date]:
        """Returns the day of each festival, in order."""
        found: dict[str, date] = {}
        for day in sorted(day for day in self.holidays if day.year == year):
            for name in self.holidays[day]:
                if name in _FESTIVALS:
                    found.setdefault(name, day)
        return found

    def breaks(self, year: int) -> Iterator[Break]:
        spans: dict[tuple[date, date], list[str]] = {}
        for name, day in self.festivals(year).items():
            spans.setdefault((self._edge(day, -DAY), self._edge(day, DAY)), []).append(name)
        for (first, last), names in spans.items():
            worked = (day for day in self.make_up_days if self._pays_for(day, first, last))
            yield Break("、".join(names), first, last, tuple(sorted(worked)))

    def _pays_for(self, worked: date, first: date, last: date) -> bool:
        if gained := self._gained_by.get(worked.isoformat()):
            return first <= gained <= last
        return first - _MAKE_UP_REACH <= worked <= last + _MAKE_UP_REACH

    @cached_property
    def _gained_by(self) -> dict[str, date]:
        """The day off that each make-up day earns, which the library names after that day."""
        named = self.holidays.items()
        return {worked: day for day, names in named for worked in _DATE.findall(" ".join(names))}

    def _edge(self, day: date, step: timedelta) -> date:
        while not self.is_workday(day + step):
            day += step
        return day


class Calendars:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._around: dict[int, Calendar] = {}
        self._loading = asyncio.Lock()

    async def around(self, year: int) -> Calendar:
        """Returns the calendar of this year and of the years on either side."""
        async with self._loading:
            if year not in self._around:
                self._around[year] = await self._load(year)
        return self._around[year]

    async def _load(self, year: int) -> Calendar:
        source = "yanshi_judge.schedules.holiday_source"
        printed = await run_in_subprocess(source, str(year).encode(), timeout_s=30)
        if printed is None:
            raise Outage("judge.schedules.no_holidays")
        named, make_up_days = json.loads(printed)
        holidays = dict.fromkeys(self._settings.days_off, ())
        workdays = {*map(date.fromisoformat, make_up_days), *self._settings.make_up_workdays}
        return Calendar(
            holidays | {date.fromisoformat(day): names for day, names in named.items()},
            frozenset(workdays - holidays.keys()),
        )
