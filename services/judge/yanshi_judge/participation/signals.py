"""What a group's line shows of whether it will be answered. No clock, database or model inside."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from yanshi_contracts.ingest.messages import Origin
from yanshi_judge.messages.store import StoredLine, people_quoted

LINES_READ = 100
_LEAST_LINES_IF_UNSEEN = 20
"""A chat that was just switched on has few lines, and the account's last one is not among them."""
_CROWD_LINES = 20
_FADES_IN_LINES = 30
_FOLLOW_UP_LINES = 30
_FOLLOW_UP_WITHIN = timedelta(minutes=2)
_CHARS_READ = 300
_WORD = re.compile(r"[a-z0-9_]+")
_QUESTION = re.compile(r"[?？吗]|什么|怎么|有没有|是不是|[谁哪啥咋]")
_AT_SOMEONE = re.compile(r"(?<![a-z0-9])@(?!所有人|all\b)\w")


class Signals(NamedTuple):
    """Each is a number that a weight multiplies. The twin's lines count as the owner's."""

    lines_since_own: float
    exchange: float
    """1 where the sender and the account have just spoken to each other. It fades to 0."""
    to_another: float
    question: float
    length: float
    crowd: float


def signals_of(line: StoredLine, earlier: Sequence[StoredLine]) -> Signals:
    """Returns the line's signals. `earlier` comes latest first."""
    unseen = max(len(earlier), _LEAST_LINES_IF_UNSEEN)
    since_own = next((n for n, each in enumerate(earlier, 1) if _is_own(each)), unseen)
    since_exchange = next(
        (n for n, each in enumerate(earlier) if _answers(each, line) or _calls(each, line)),
        math.inf,
    )
    text = _text_of(line)
    return Signals(
        lines_since_own=math.log(since_own),
        exchange=math.exp(-since_exchange / _FADES_IN_LINES),
        to_another=_is_to_another(line, earlier),
        question=_QUESTION.search(text) is not None,
        # In bytes, since a Chinese character says as much as about three letters.
        length=math.log1p(len(text.encode())),
        crowd=math.log1p(len({each.sender for each in earlier[:_CROWD_LINES]})),
    )


def is_follow_up(line: StoredLine, earlier: Sequence[StoredLine]) -> bool:
    """Whether the sender lately addressed the account, has just been answered, and goes on."""
    recent = earlier[:_FOLLOW_UP_LINES]
    answer = next((n for n, each in enumerate(recent) if _answers(each, line)), None)
    return (
        answer is not None
        and line.at - recent[answer].at <= _FOLLOW_UP_WITHIN
        and any(_calls(each, line) for each in recent[answer:])
        and not _is_to_another(line, earlier)
    )


def _is_own(line: StoredLine) -> bool:
    return line.origin != Origin.OTHER


def _calls(earlier: StoredLine, line: StoredLine) -> bool:
    """Whether the line's sender addressed the account in the earlier one."""
    return earlier.addressed and earlier.sender == line.sender


def _answers(earlier: StoredLine, line: StoredLine) -> bool:
    """Whether the account spoke to the line's sender in the earlier one."""
    return _is_own(earlier) and (
        line.sender in (*(earlier.sources or ()), *people_quoted(earlier.extra))
        or _holds_name(_text_of(earlier), line.sender_name)
    )


def _is_to_another(line: StoredLine, earlier: Sequence[StoredLine]) -> bool:
    text = _text_of(line)
    names = {each.sender_name for each in earlier if not _is_own(each)} - {line.sender_name}
    return (
        people_quoted(line.extra)[:1] not in ([], [line.sender])
        or _AT_SOMEONE.search(text) is not None
        or any(_holds_name(text, name) for name in names)
    )


def _holds_name(text: str, name: str) -> bool:
    """Whether a text in lower case has the name. `Al` is not in `also`."""
    name = name.lower()
    if len(name) < 2 or name not in text:
        return False
    return not _WORD.fullmatch(name) or name in _WORD.findall(text)


def _text_of(line: StoredLine) -> str:
    return (line.text or "")[:_CHARS_READ].lower()
