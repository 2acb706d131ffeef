"""Reads the last day of a statement from the owner's words. No clock or database inside."""

import re
from datetime import date, timedelta

_WEEKDAYS = "一二三四五六日"
_DAYS_AHEAD = {"今天": 0, "今晚": 0, "明天": 1, "明晚": 1, "后天": 2, "大后天": 3}
_NUMERALS = dict(zip("一二三四五六七八九十", range(1, 11), strict=True)) | {"两": 2}
_WEEK = "(?:周|星期|礼拜)"
_NUMBER = "[0-9]{1,3}|[一二两三四五六七八九十]"

DAY = (
    "(?:(?P<named>今天|今晚|明天|明晚|大?后天)"
    f"|(?P<weeks>[本这]|下{{1,2}})?个?{_WEEK}(?P<weekday>[一二三四五六日天末1-7])?"
    "|(?P<months>[本这下])?个?月底"
    "|(?P<year_end>年底)"
    "|(?:(?:(?P<year>[0-9]{4})[-/.年])?(?P<month>[0-9]{1,2})[-/.月](?P<day>[0-9]{1,2})[日号]?)"
    "|(?P<day_alone>[0-9]{1,2})[日号])"
)
UNTIL = re.compile(rf"(?:一?直|截止)?[到至] ?{DAY}(?:[上中下]午|[早晚]上?)?(?:为止|截止|结束)?$")
SPAN = re.compile(
    rf"(?:为期|有效期?)?(?P<count>{_NUMBER})个?(?P<unit>天|{_WEEK}|月)(?:之?内|有效)?"
)
_PASSING = re.compile(
    rf"(?P<named>今天|今晚|明天|明晚|大?后天)|(?P<weeks>[本这下])个?{_WEEK}|(?P<months>[本这下])个?月"
)


def day_named(found: re.Match[str], today: date) -> date | None:
    """Returns the day that a match of `UNTIL` names, or None if the calendar has no such day."""
    parts = found.groupdict()
    if parts["named"]:
        return today + timedelta(days=_DAYS_AHEAD[parts["named"]])
    if parts.get("year_end"):
        return date(today.year, 12, 31)
    if "月底" in found[0] or parts["months"]:
        return _month_start(today, 2 if parts["months"] == "下" else 1) - timedelta(days=1)
    try:
        if parts.get("month"):
            day = date(int(parts["year"] or today.year), int(parts["month"]), int(parts["day"]))
            return day if parts["year"] or day >= today else day.replace(year=today.year + 1)
        if parts.get("day_alone"):
            number = int(parts["day_alone"])
            return _month_start(today, 0 if number >= today.day else 1).replace(day=number)
    except ValueError:
        return None
    return _day_of_week(today, parts["weeks"] or "", parts.get("weekday") or "日")


def day_after(span: re.Match[str], today: date) -> date:
    """Returns the day on which a match of `SPAN`, such as 三天, runs out."""
    count = _NUMERALS.get(span["count"]) or int(span["count"])
    return today + timedelta(days=count * {"天": 1, "月": 30}.get(span["unit"], 7))


def day_implied(text: str, today: date) -> date | None:
    """Returns the last day on which words such as 这周 or 明天 in the text still mean the same."""
    days = (day_named(found, today) for found in _PASSING.finditer(text))
    return max(filter(None, days), default=None)


def _day_of_week(today: date, weeks: str, weekday: str) -> date:
    if weekday.isdigit():
        number = int(weekday) - 1
    else:
        number = _WEEKDAYS.index(weekday) if weekday in _WEEKDAYS else 6
    if weeks.startswith("下"):
        return today + timedelta(days=7 * len(weeks) + number - today.weekday())
    return today + timedelta(days=(number - today.weekday()) % 7)


def _month_start(today: date, months_ahead: int) -> date:
    years, month = divmod(today.month - 1 + months_ahead, 12)
    return date(today.year + years, month + 1, 1)
