"""Times as exporters write them, and as spreadsheets write them back."""

import re
from datetime import datetime, timedelta, tzinfo

from yanshi_contracts.ingest.history import LATEST_SECOND
from yanshi_contracts.ingest.long_tasks import DateOrder
from yanshi_history.exports.records import AmbiguousDate, BadRow
from yanshi_runtime.text.incoming import clean

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = rf"(\d{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]*)"
_FIRST_HOURS = {
    **dict.fromkeys(("凌晨", "清晨", "早上", "上午", "a"), 0),
    "中午": 6,
    **dict.fromkeys(("下午", "p"), 12),
    **dict.fromkeys(("傍晚", "晚上"), 16),
    **dict.fromkeys(("夜里", "深夜", "半夜", "午夜"), 18),
}
"""Where the twelve hours begin in which a time with this word lies."""
HALF_OF_DAY = "|".join(word for word in _FIRST_HOURS if not word.isascii())
WRITTEN = re.compile(
    rf"{_PART}[-/.年 ] ?{_PART}[-/.月, ] ?(\d{{1,4}})(?:[日,T\s]|星期.|周.|at)+"
    rf"(?P<before>{HALF_OF_DAY})? ?(?P<hour>\d\d?)[:：](?P<minute>\d\d)"
    r"(?:[:：](?P<second>\d\d)(?:[.,]\d+)?)?\s?(?P<after>[ap]\.?m\.?)?"
    r" ?(?P<offset>Z|UTC|[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d{1,16}(?:\.\d+)?")
_EARLIEST_SECOND = 10**8
_SPREADSHEET_DAYS = range(30_000, 80_000)


class Times:
    """Reads one file's times. A time with no offset is in `zone`."""

    def __init__(self, zone: tzinfo, order: DateOrder | None = None) -> None:
        self._zone = zone
        self.order = order

    def seconds(self, value: object) -> int:
        if type(value) is int and _EARLIEST_SECOND <= value <= LATEST_SECOND:
            return value
        text = str(value).strip()
        try:
            seconds = self._read(text)
        except (ValueError, OverflowError):
            seconds = 0
        if not _EARLIEST_SECOND <= seconds <= LATEST_SECOND:
            if not value:
                raise BadRow("history.exports.no_time")
            raise BadRow("history.exports.bad_time", text=clean(text[:40]))
        return int(seconds)

    def _read(self, text: str) -> float:
        if len(text) >= 16 and text[4] == "-":
            try:
                return self._placed(datetime.fromisoformat(text))
            except ValueError:
                pass
        if _NUMBER.fullmatch(text):
            return self._counted(float(text))
        found = WRITTEN.fullmatch(text)
        return self._written(found) if found else 0

    def _counted(self, number: float) -> float:
        if int(number) in _SPREADSHEET_DAYS:
            day_zero = datetime(1899, 12, 30, tzinfo=self._zone)
            return round((day_zero + timedelta(days=number)).timestamp())
        return number / 1000 if number > LATEST_SECOND else number

    def _written(self, found: re.Match[str]) -> float:
        year, month, day = self._date(found[0], found[1], found[2], found[3])
        hour, half = int(found["hour"]), found["before"] or (found["after"] or "")[:1].lower()
        if half and hour <= 12:
            first = _FIRST_HOURS[half]
            hour = (first + (hour - first) % 12) % 24
        offset = (found["offset"] or "").upper().replace("UTC", "Z")
        clock = f"{hour:02}:{found['minute']}:{found['second'] or '00'}{offset}"
        year += 2000 if year < 100 else 0
        return self._placed(datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}"))

    def _date(self, whole: str, *parts: str) -> tuple[int, int, int]:
        a, b, c = (int(p) if p.isdecimal() else _MONTHS.index(p[:3].lower()) + 1 for p in parts)
        order = self.order
        if len(parts[0]) == 4 and parts[0].isdecimal():
            order = "ymd"
        elif parts[0].isalpha() or parts[1].isalpha():
            order = "mdy" if parts[0].isalpha() else "dmy"
        elif order is None and len(parts[2]) == 4 and max(a, b) > 12:
            order = self.order = "dmy" if a > 12 else "mdy"
        if order is None:
            raise AmbiguousDate(whole)
        return {"ymd": (a, b, c), "dmy": (c, b, a), "mdy": (c, a, b)}[order]

    def _placed(self, at: datetime) -> float:
        return (at if at.tzinfo else at.replace(tzinfo=self._zone)).timestamp()
