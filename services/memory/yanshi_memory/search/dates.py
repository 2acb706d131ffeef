"""The past days that a text speaks of: "上个月", "5月8号", "last May", "three days ago"."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from yanshi_memory.index.base import Span

Days = tuple[date, date]
"""The first day, and the day after the last."""

YEARS_BACK = 5
"""A date with no year may mean any of this many."""
MAX_SPANS = 10

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_COUNTS = "a one two three four five six seven eight nine ten"
_MONTH_OF = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3])
}
_WEEKDAY_OF = {name: number for number, name in enumerate(_WEEKDAYS.split())} | {
    name: min(number, 6) for number, name in enumerate("一二三四五六日天")
}
_NUMBER_OF = (
    {word: max(1, number) for number, word in enumerate(_COUNTS.split())}
    | {character: number for number, character in enumerate("零一二三四五六七八九")}
    | {"两": 2}
)
_UNIT_OF = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_BACK = {"今": 0, "这": 0, "本": 0, "昨": 1, "去": 1, "上": 1, "前": 2, "上上": 2, "大前": 3}

_N = r"\d{1,2}|[一二两三四五六七八九十]{1,3}"
_WEEK = "周|星期|礼拜"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"


def spans(folded: str, now: datetime) -> tuple[list[Span], str]:
    """The spans that began before `now`, in its time zone, and the text without their words."""
    found: list[Days] = []
    if _HINT.search(folded):
        for pattern, read in _FORMS:
            for match in pattern.finditer(folded):
                try:
                    days = read(match, now.date())
                except (ValueError, KeyError, OverflowError):
                    continue  # Such as 13月40号.
                found += days
                folded = folded.replace(match[0], " ", 1) if days else folded
    past = [days for days in found if date(1971, 1, 1) < days[0] <= now.date()]
    return [(_ms(first, now), _ms(end, now)) for first, end in past[:MAX_SPANS]], folded


def _ms(day: date, now: datetime) -> int:
    return int(datetime.combine(day, time(), now.tzinfo).timestamp() * 1000)


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    tens, ten, ones = text.partition("十")
    return _NUMBER_OF[tens or "一"] * 10 + _NUMBER_OF[ones or "零"] if ten else _NUMBER_OF[text]


def _calendar(year: int, month: int | None = None, day: int | None = None) -> Days:
    if month is None:
        return date(year, 1, 1), date(year + 1, 1, 1)
    if day is None:
        return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)
    return _day(date(year, month, day))


def _day(day: date) -> Days:
    return day, day + timedelta(days=1)


def _back(today: date, count: int, unit: str) -> Days:
    """The whole day, week, month or year that lies `count` before today's."""
    if unit == "day":
        return _day(today - timedelta(days=count))
    if unit == "week":
        monday = today - timedelta(days=today.weekday(), weeks=count)
        return monday, monday + timedelta(weeks=1)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return _calendar(year, month + 1)
    return _calendar(today.year - count)


def _in_years(today: date, year: int | None, month: int, day: int | None) -> list[Days]:
    if year is not None:
        return [_calendar(year, month, day)]
    latest = today.year - ((month, day or 1) > (today.month, today.day))
    return [_calendar(latest - back, month, day) for back in range(YEARS_BACK)]


def _numeric(match: re.Match[str], today: date) -> list[Days]:
    return [_calendar(*map(int, match.groups()))]


def _chinese_month(match: re.Match[str], today: date) -> list[Days]:
    digits, relative, month, day = match.groups()
    year = int(digits) if digits else today.year - _BACK[relative] if relative else None
    return _in_years(today, year, _number(month), _number(day) if day else None)


def _chinese_ago(match: re.Match[str], today: date) -> list[Days]:
    return [_back(today, _number(match[1]), _UNIT_OF[match[2]])]


def _chinese_last_month(match: re.Match[str], today: date) -> list[Days]:
    first, end = _back(today, _BACK[match[1]], "month")
    return [_day(first.replace(day=_number(match[2]))) if match[2] else (first, end)]


def _chinese_week(match: re.Match[str], today: date) -> list[Days]:
    monday, end = _back(today, _BACK[match[1]], "week")
    if match[2] in _WEEKDAY_OF:
        return [_day(monday + timedelta(days=_WEEKDAY_OF[match[2]]))]
    return [(end - timedelta(days=2) if match[2] else monday, end)]


def _chinese_near(match: re.Match[str], today: date) -> list[Days]:
    return [_back(today, _BACK[match[1]], "year" if match[2] == "年" else "day")]


def _english_month(match: re.Match[str], today: date) -> list[Days]:
    lead, day_before, name, day_after, year = match.groups()
    day, month = day_before or day_after, _MONTH_OF[name]
    if not (lead or day or year):
        return []  # A bare "may" or "march" is more often a verb.
    if lead == "last":
        year = today.year - (month >= today.month)
    return _in_years(today, int(year) if year else None, month, int(day) if day else None)


def _english_ago(match: re.Match[str], today: date) -> list[Days]:
    return [_back(today, _number(match[1]), match[2])]


def _english_last(match: re.Match[str], today: date) -> list[Days]:
    unit = match[1] or "night"
    if unit in _WEEKDAY_OF:
        return [_back(today, (today.weekday() - _WEEKDAY_OF[unit] - 1) % 7 + 1, "day")]
    return [_back(today, 1, {"night": "day", "weekend": "week"}.get(unit, unit))]


def _year(match: re.Match[str], today: date) -> list[Days]:
    return [_calendar(int(match[1] or match[2]))]


# Longer forms come first, and take their words out of the text.
_READERS: dict[str, Callable[[re.Match[str], date], list[Days]]] = {
    r"(?<!\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)": _numeric,
    rf"({_N})个?(天|{_WEEK}|月|年)[以之]?前": _chinese_ago,
    rf"(上上|上|这|本)个?月(?:({_N})[号日])?": _chinese_last_month,
    rf"(?:(\d{{4}})年|(今|去|前)年的?)?({_N})月份?(?:({_N})[号日])?": _chinese_month,
    rf"(上上|上|这|本)个?(?:{_WEEK})([一二三四五六日天末])?": _chinese_week,
    r"(大前|前|昨|去(?=年))(天|晚|日|年)": _chinese_near,
    rf"\b(?:(last|in|during|since|of) )?(?:{_DAY} (?:of )?)?({'|'.join(_MONTH_OF)})\b"
    rf"(?: {_DAY}\b)?(?:,? ?(\d{{4}})\b)?": _english_month,
    rf"\b(\d\d?|{_COUNTS.replace(' ', '|')}) (day|week|month|year)s? ago\b": _english_ago,
    rf"\byesterday\b|\blast (night|weekend|week|month|year|{_WEEKDAYS.replace(' ', '|')})\b": (
        _english_last
    ),
    r"(?<!\d)(\d{4})年|\b(?:in|of|during|summer|winter|spring|fall) (\d{4})\b": _year,
}
_FORMS = [(re.compile(pattern), read) for pattern, read in _READERS.items()]
_HINT = re.compile(rf"\d{{4}}|[天晚日周期拜月年]|\b(?:ago|last|yesterday|{'|'.join(_MONTH_OF)})\b")
