"""The past days that a text speaks of: "上个月", "5月8号", "last May", "three days ago"."""

import re
from calendar import isleap
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from yanshi_memory.index.base import Span

Days = tuple[date, date]
"""The first day, and the day after the last."""
Reader = Callable[[re.Match[str], date], list[Days]]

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

_NUMERALS = "零一二两三四五六七八九十百"
_N = rf"(?:\d{{1,2}}|[{_NUMERALS}]{{1,3}})"
_NO_NUMBER_BEFORE = rf"(?<![\d{_NUMERALS}千万第])(?<!\d[.,])"
_WEEK = "周|星期|礼拜"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_NO_AMOUNT = (
    r"(?![.,]\d| ?(?:%|(?:yuan|rmb|usd|km|kg|people|feet|(?!was|has|his|this)[a-z]{2,20}s)\b))"
)
"""After the 2000 of "2000 yuan" or "2000 words", which is no year."""
_WEEKDAY = (
    r"(?:一(?![起直共般样定些块同整切路天周]|下子|口气)|三(?!亚)|四(?![川处])|五(?!一|月天)"
    r"|[二六末]|天(?![天气津空])|日(?![本语料记子常程]))(?![个次位件家本场趟岁十百千万折])"
)
"""Not the start of another word: 上周一起 and 上周三个人 name the whole week."""

_WORDS_THAT_BORDER = re.compile(
    r"[所可]以|总之|不过|[目以之提从当眼面先此跟空睡饭婚考赛生门]前|[过失回出进]去"
    r"|(?<![昨前])晚上|[早马路网身线楼街桌车手加以爱赶碰遇考穿带]上|[日基根原成课版剧资]本"
    r"|(?<!个)月[亮饼光球季台嫂卡租薪供]|周[围边到刊杰年岁]|年[轻级龄纪糕货薪]|五月天"
    r"|前[往台面进任夕途提辈]"
)
"""Chinese has no spaces, so 目前天气 holds 前天 and 晚上月亮 holds 上月. These words claim their
characters first, from left to right: 所以 is here so that 所以前天 does not lose its 前 to 以前."""
_AGO = re.compile(
    rf"{_NO_NUMBER_BEFORE}(\d{{1,3}}|[{_NUMERALS}]{{1,5}})(?:个|(?!月))(天|{_WEEK}|月|年)"
    r"[以之]?前(?![往台面进任夕途提辈后])"
)
_BEFORE_A_YEAR = re.compile(r"\d{4}年[以之]?前(?![半几后])")


def spans(folded: str, now: datetime) -> list[Span]:
    """The spans of days that the text names and that began before `now`, in its time zone."""
    if not _HINT.search(folded):
        return []
    today = now.date()
    found, rest = _index_rows(_AGO, _chinese_ago, _BEFORE_A_YEAR.sub(" ", folded), today)
    rest = _WORDS_THAT_BORDER.sub(" ", rest)
    for pattern, read in _FORMS:
        days, rest = _index_rows(pattern, read, rest, today)
        found += days
    past = [days for days in found if date(1971, 1, 1) < days[0] <= today]
    return [(_ms(first, now), _ms(end, now)) for first, end in past[:MAX_SPANS]]


def _index_rows(
    pattern: re.Pattern[str], read: Reader, text: str, today: date
) -> tuple[list[Days], str]:
    """The days that one form names, and the text without that form, for the shorter forms."""
    found: list[Days] = []
    for match in pattern.finditer(text):
        with suppress(ValueError, KeyError, OverflowError):  # Such as 13月40号.
            found += read(match, today)
    return found, pattern.sub(" ", text)


def _ms(day: date, now: datetime) -> int:
    return int(datetime.combine(day, time(), now.tzinfo).timestamp() * 1000)


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    hundreds, hundred, rest = text.partition("百")
    if hundred:
        # 一百二 is 120, and 一百零二 is 102.
        below = _number(rest.removeprefix("零") or "零") * (10 if len(rest) == 1 else 1)
        return _NUMBER_OF[hundreds] * 100 + below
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
    years = range(latest, latest - YEARS_BACK, -1)
    return [
        _calendar(each, month, day) for each in years if (month, day) != (2, 29) or isleap(each)
    ]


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


# Longer forms come first.
_READERS: dict[str, Reader] = {
    r"(?<![\d.])(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\.?\d)": _numeric,
    rf"(上上|上|这|本)个?月(?:({_N})[号日])?": _chinese_last_month,
    rf"(?:(?<!\d)(\d{{4}})年|(今|去|前)年的?|{_NO_NUMBER_BEFORE}(?<![周期拜]))"
    rf"({_N})月(?![一两][次回])份?(?:({_N})[号日])?": _chinese_month,
    rf"(上上|上|这|本)个?(?:{_WEEK})({_WEEKDAY})?": _chinese_week,
    r"(大前|前|昨|去(?=年))(天|晚|日|年)": _chinese_near,
    rf"\b(?:(last|in|during|since|of) )?(?:{_DAY} (?:of )?)?({'|'.join(_MONTH_OF)})\b"
    rf"(?<!may(?= (?:be|have|not)\b))(?: {_DAY}\b)?(?:,? ?(\d{{4}})\b)?": _english_month,
    rf"(?<!\d[.,])(?<!ty[ -])(?<!half )\b(\d{{1,3}}|{_COUNTS.replace(' ', '|')}) "
    r"(day|week|month|year)s? ago\b": _english_ago,
    r"\bday before yesterday\b": lambda _, today: [_back(today, 2, "day")],
    r"\byesterday\b|(?<!the )\blast "
    rf"(night|weekend|week|month|year|{_WEEKDAYS.replace(' ', '|')})\b": _english_last,
    r"(?<![\d.])(\d{4})年|\b(?:in|during|(?:summer|winter|spring|fall|start|end)(?: of)?) "
    rf"(\d{{4}})\b{_NO_AMOUNT}": _year,
}
_FORMS = [(re.compile(pattern), read) for pattern, read in _READERS.items()]
_HINT = re.compile(rf"\d{{4}}|[天晚日周期拜月年]|\b(?:ago|last|yesterday|{'|'.join(_MONTH_OF)})\b")
