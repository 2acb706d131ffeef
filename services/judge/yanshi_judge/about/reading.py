"""Splits what the owner typed into a statement, its audience and its end.

Only a closing clause counts as an audience, and any doubt leaves it unset, so the owner is asked.
"""

import re
from dataclasses import dataclass, replace
from datetime import date

from yanshi_contracts.judge.owner.about import USUAL_CIRCLES
from yanshi_judge.about import endings

_MARKS = " \t\n，,。.；;！!…、（）()—~～"
_CLAUSE_START = re.compile(r"[\s，,。；;！!…（()）—]")
_ALL = "(?:所有人|任何人|大家|谁)"
_SO = "(?:[就都]?(?:可以|能)?(?:这么|这样|照实|照这个)?(?:说|回答?|答|讲))"
EVERYBODY = (
    f"{_ALL}[来要]?问起?了?{_SO}|(?:可以)?(?:告诉|给|让){_ALL}(?:知道|看|听)?(?:都行|都可以)?"
    f"|[跟对和]{_ALL}{_SO}|{_ALL}都?(?:可以|能)(?:知道|说|告诉|看)?|所有人|谁都行|(?:可以)?公开|everyone"
)
NOBODY = "(?:谁[都也]|都)(?:不|别|不要)(?:说|告诉)|(?:不|别|不要)告诉(?:任何人|别人)|保密|nobody"
_EVERYBODY, _NOBODY = re.compile(EVERYBODY, re.IGNORECASE), re.compile(NOBODY, re.IGNORECASE)
_SOME = [
    re.compile("(?:只能?|可以|仅限?)(?:告诉|[跟对和给让]) ?(?P<who>.{1,100}?)(?:说|讲|知道|看)?"),
    re.compile("(?:告诉|仅限) ?(?P<who>.{1,100}?)(?:就行|就好)?"),
    re.compile("只?有?(?P<who>.{1,100}?)(?:可以知道|能知道|可见)"),
    re.compile(f"(?P<who>.{{1,100}}?)问起?了?{_SO}"),
]
_ANYONE_ASKS = re.compile(f"(?<=[^别不要能许])谁问{_SO}$")
_EXCEPTION = re.compile("除了|除外|以外|[别不][要能许]?(?:告诉|[跟对和让给])|瞒着|保密")
_JOINED_END = re.compile(
    "(?:出差|休假|请假|放假|旅游|旅行|培训|住院|闭关|加班|[忙待住玩])(?=到[^到]{1,14}$)"
)
"""What lasts a while. Any other 到 with no space before it may be a range, as in 周一到周五."""
_BETWEEN_NAMES = re.compile(r"[、，,/\s]+")
_SPACED = re.compile("(告诉|[到至]) +|(?<=[0-9]) +(?=[年月日号天])|(?<=[年月]) +(?=[0-9])")


@dataclass(frozen=True)
class Audience:
    everyone: bool = False
    names: tuple[str, ...] = ()
    """Circles and chats, as the owner typed them. With neither these nor `everyone`, nobody."""


@dataclass(frozen=True)
class Reading:
    text: str
    audience: Audience | None = None
    last_day: date | None = None
    has_bad_day: bool = False
    """The end that was typed is not in the calendar, or has passed."""


def read_statement(typed: str, today: date) -> Reading:
    reading = Reading(typed.strip(_MARKS))
    for _ in range(2):
        reading = _without_audience(_without_end(reading, today), today)
    if _EXCEPTION.search(reading.text):
        return replace(reading, audience=None)
    return reading


def read_audience(clause: str) -> Audience | None:
    """Returns the audience that the whole clause names, if it names one."""
    if _NOBODY.fullmatch(clause):
        return Audience()
    if _EXCEPTION.search(clause) or clause.startswith(("别", "不")):
        return None
    if clause in USUAL_CIRCLES:
        return Audience(names=(clause,))
    if _EVERYBODY.fullmatch(clause):
        return Audience(everyone=True)
    found = next(filter(None, (each.fullmatch(clause) for each in _SOME)), None)
    return Audience(names=names_in(found["who"])) if found else None


def names_in(listed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, _BETWEEN_NAMES.split(listed))))


def _without_audience(reading: Reading, today: date) -> Reading:
    if reading.audience is not None:
        return reading
    for before, clause in _last_clauses(reading.text):
        # A circle's bare name may be the end of a sentence, unless it follows the last day.
        if clause in USUAL_CIRCLES and _without_end(Reading(before), today).last_day is None:
            continue
        if audience := read_audience(clause):
            return replace(reading, text=before, audience=audience)
    if found := _ANYONE_ASKS.search(reading.text):
        before = reading.text[: found.start()].strip(_MARKS)
        return replace(reading, text=before, audience=Audience(everyone=True))
    return reading


def _without_end(reading: Reading, today: date) -> Reading:
    if reading.last_day is not None or reading.has_bad_day:
        return reading
    clauses = _last_clauses(reading.text)
    if joined := _JOINED_END.search(reading.text):
        clauses.append((reading.text[: joined.end()].strip(_MARKS), reading.text[joined.end() :]))
    for before, clause in clauses:
        if found := endings.UNTIL.fullmatch(clause):
            day = endings.day_named(found, today)
            return replace(reading, text=before, last_day=day, has_bad_day=not day or day < today)
        if found := endings.SPAN.fullmatch(clause):
            return replace(reading, text=before, last_day=endings.day_after(found, today))
    return reading


def _last_clauses(text: str) -> list[tuple[str, str]]:
    """Returns the ways to cut a closing clause off the text, the shortest clause first."""
    starts = [mark.end() for mark in _CLAUSE_START.finditer(text)][-5:]
    cuts = ((text[:start].strip(_MARKS), text[start:].strip(_MARKS)) for start in starts[::-1])
    return [
        (before, tidy)
        for before, clause in cuts
        if before and not _CLAUSE_START.search(tidy := _SPACED.sub(r"\1", clause))
    ]
