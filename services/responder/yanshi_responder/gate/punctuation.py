"""Moves a reply's punctuation and length toward the owner's habits. It changes no word."""

import re

from yanshi_contracts.judge.habits import RARELY, Habit
from yanshi_contracts.judge.turns import MAX_BUBBLES

_ALMOST_NEVER = 0.02
_MOSTLY = 0.7
_HAN = r"[\u4e00-\u9fff]"
_FINAL_STOP = re.compile(r"(?<![。.])。$|(?<=[a-z]{2})\.$")
_EXCLAMATION = re.compile(rf"(?<={_HAN})[！!]+")
_PAUSE = re.compile(rf"(?<={_HAN})[，,。](?={_HAN})")
_BREAK = re.compile(rf"(?<={_HAN})[，,。！？]+(?={_HAN})|(?<=[a-z]{{3}})[.!?]+ (?=[A-Z])")
_ENCLOSED = re.compile(r"[「“\"（(《]")


def fitted_to_habit(text: str, habit: Habit) -> str:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    while len(lines) < MAX_BUBBLES and (parts := _with_a_long_one_split(lines, habit.long_chars)):
        lines = parts
    return "\n".join(_punctuated(line, habit) for line in lines)


def _with_a_long_one_split(lines: list[str], long_chars: int) -> list[str] | None:
    for line in sorted(lines, key=len, reverse=True):
        breaks = [] if _ENCLOSED.search(line) else list(_BREAK.finditer(line))
        if len(line) > long_chars and breaks:
            middle, place = len(line) / 2, lines.index(line)
            end = min(breaks, key=lambda found: abs(found.end() - middle)).end()
            return [*lines[:place], line[:end].rstrip("，, "), line[end:], *lines[place + 1 :]]
    return None


def _punctuated(line: str, habit: Habit) -> str:
    if habit.exclamations < _ALMOST_NEVER:
        line = _EXCLAMATION.sub(lambda found: "，" * (found.end() < len(found.string)), line)
        line = re.sub(r"，(?=[\[\s」”）)])", "", line)
    if habit.full_stops < RARELY:
        line = _FINAL_STOP.sub("", line) or line
    return _PAUSE.sub(" ", line) if habit.spaces > _MOSTLY else line
