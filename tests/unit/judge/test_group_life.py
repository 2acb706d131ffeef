"""Countdowns, rankings, times and what counts as a command."""

import asyncio
import importlib
import pkgutil
import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from yanshi_contracts.ingest.lookups import Talker
from yanshi_judge.commands import Command, built_in
from yanshi_judge.commands.built_in.countdowns import until_festival, until_holiday, until_off_work
from yanshi_judge.commands.built_in.ranking import board, span
from yanshi_judge.commands.registry import Registry
from yanshi_judge.schedules import routines, times
from yanshi_judge.schedules.calendar import Calendars
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import GROUP

SHANGHAI = ZoneInfo("Asia/Shanghai")
# Each festival's name, its day, its first day off, the break's length, and its make-up days.
SCHEDULE = {
    2026: "元旦 01-01 01-01 3 01-04; 春节 02-17 02-15 9 02-14 02-28; 清明节 04-05 04-04 3;"
    "劳动节 05-01 05-01 5 05-09; 端午节 06-19 06-19 3; 中秋节 09-25 09-25 3;"
    "国庆节 10-01 10-01 7 09-20 10-10",
    2027: "元旦 01-01 01-01 3; 春节 02-06 02-05 9 01-31 02-14; 清明节 04-05 04-03 3;"
    "劳动节 05-01 05-01 5 05-08; 端午节 06-09 06-09 1; 中秋节 09-15 09-15 1;"
    "国庆节 10-01 10-01 7 09-26 10-09",
}


def calendar(year, **settings):
    return asyncio.run(Calendars(Settings(**settings)).around(year))


def at(day, hour, minute=0):
    return datetime.combine(day, time(hour, minute), SHANGHAI)


@pytest.mark.parametrize("year", SCHEDULE)
def test_each_countdown_is_right_on_every_day(year):
    known, festivals = calendar(year), []
    for entry in SCHEDULE[year].split(";"):
        name, itself, first, length, *worked = entry.split()
        itself, first, *worked = (
            date.fromisoformat(f"{year}-{d}") for d in (itself, first, *worked)
        )
        festivals.append((name, itself, [first + timedelta(n) for n in range(int(length))], worked))

    for day in (date(year, 1, 1) + timedelta(n) for n in range(365)):
        is_off = any(day in off for _, _, off, _ in festivals) or (
            day.weekday() > 4 and not any(day in worked for *_, worked in festivals)
        )
        assert ("不上班" if is_off else "2 小时 30 分钟") in until_off_work(known, at(day, 15, 30))
        assert ("不上班" if is_off else "还不走") in until_off_work(known, at(day, 18))

        words = until_holiday(known, day)
        name, _, off, worked = next((f for f in festivals if f[2][-1] >= day), [None] * 4)
        if name is None:
            to_new_year = (date(year + 1, 1, 1) - day).days
            assert "放完了" in words
            assert ("2028 年的放假安排还没" if year == 2027 else how_soon(to_new_year)) in words
        elif day in off:
            assert f"{name}假期正放着" in words
            assert (f"剩 {(off[-1] - day).days} 天" if day < off[-1] else "最后一天") in words
        else:
            assert name in words and how_soon((off[0] - day).days) in words
            assert f"{off[0].month}月{off[0].day}日起放 {len(off)} 天" in words
            named = re.findall(r"(\d+)月(\d+)日(?:、|要补班)", words)
            assert [date(year, *map(int, d)) for d in named] == [d for d in worked if d >= day]

        words = until_festival(known, day)
        coming = [f[:2] for f in festivals if f[1] >= day]
        name, itself = coming[0] if coming else ("元旦", date(year + 1, 1, 1))
        assert name in words and how_soon((itself - day).days) in words
        assert ("过完了" in words) == (not coming)


def how_soon(days):
    return {0: "今天就", 1: "明天就", 2: "后天就"}.get(days, f"还有 {days} 天")


def test_a_year_whose_schedule_is_not_out_gets_the_honest_answer_until_it_is_set():
    known = calendar(2028)
    for day in (date(2028, 1, 1) + timedelta(n) for n in range(366)):
        said = until_off_work(known, at(day, 10)), until_holiday(known, day)
        assert all("放假安排还没公布" in words for words in (*said, until_festival(known, day)))

    told = calendar(2028, days_off=["2028-01-24", "2028-01-31"], make_up_workdays=["2028-01-22"])
    assert "1月23日起放 9 天，1月22日要补班" in until_holiday(told, date(2028, 1, 10))


def test_the_nudge_keeps_to_working_hours():
    known, monday = calendar(2027), date(2027, 3, 1)

    def nudges(now, since=datetime(2027, 1, 1, tzinfo=UTC)):
        return routines.is_time_to_nudge(known, routines.LastActivity(since, since), now)

    assert [hour for hour in range(24) if nudges(at(monday, hour))] == [11, 14, 15, 16, 17]
    assert not nudges(at(monday, 16), at(monday, 14, 1)) and nudges(at(monday, 16), at(monday, 14))
    assert not nudges(at(date(2027, 2, 8), 15)) and nudges(at(date(2027, 2, 14), 15))


def test_those_who_tie_share_a_title():
    counts = {"甲": 9, "乙": 9, "丙": 5, "丁": 1, "戊": 1, "己": 1, "庚": 1}
    talkers = [
        Talker(id=n, name=n, messages=c, stickers=2 * (n == "丙")) for n, c in counts.items()
    ]
    text, named = board("榜", talkers)
    _, first, second, third, stickers, totals = text.split("\n")
    assert first.startswith("摸鱼王：乙、甲，各 9 条") and second.startswith("划水公：丙，5 条")
    assert third.startswith("摆烂侯") and "等 4 人，各 1 条" in third
    assert (stickers, totals) == ("表情包最多：丙，2 个", "共 7 人，27 条消息")
    assert named == {name for name in counts if name in text}


def test_a_week_and_a_month_are_the_last_whole_ones():
    assert span("weekly", date(2027, 1, 3)) == (date(2026, 12, 21), date(2026, 12, 28))
    assert span("monthly", date(2027, 1, 31)) == (date(2026, 12, 1), date(2027, 1, 1))


def test_after_an_outage_only_the_latest_occurrence_counts():
    missed, today = at(date(2027, 3, 1), 8), date(2027, 3, 4)
    assert times.latest("0 8 * * *", missed, at(today, 8)) == at(today, 8)
    assert times.latest("0 8 * * *", missed, at(today, 7)) == at(date(2027, 3, 3), 8)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (" 下班 倒计时！", "countdowns.off_work"),
        ("@偃师\u2005放假倒计时？", "countdowns.holiday"),
        ("＠偃师　过节倒计时", "countdowns.festival"),
        ("@下班倒计时", "countdowns.off_work"),
        ("＃ 昨日水群榜", "ranking.ranking"),
        ("What did I miss?", "digest.missed"),
        ("我做了个下班倒计时", None),
        ("暂停 摸鱼群", None),
    ],
)
def test_stray_marks_do_not_matter_and_commands_must_be_on(text, command):
    def heard(is_on):
        line = message(text, chat=GROUP)
        return Registry().recognise(line, (), from_owner=False, switched_on=is_on)

    assert (heard(True), heard(False)) == (command, None)


@pytest.mark.parametrize("source", ["def (", "x = 1"])
def test_a_broken_command_file_is_named_at_the_start(tmp_path, source):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(SetupError, match=r"mine\.py"):
        Registry(tmp_path)


def test_every_built_in_module_is_listed_in_the_registry():
    listed = list(Registry().named.values())
    for each in pkgutil.iter_modules(built_in.__path__):
        names = vars(importlib.import_module(f"{built_in.__name__}.{each.name}"))
        found = [*names.values(), *names.get("COMMANDS", {}).values()]
        assert all(one in listed for one in found if isinstance(one, Command)), each.name
