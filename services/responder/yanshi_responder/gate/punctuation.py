"""Moves a reply's punctuation and length toward the owner's habits. It changes no word."""

import re

from yanshi_contracts.judge.likeness.habits import RARELY, Habit, TurnForm
from yanshi_contracts.judge.turns import USUAL_MAX_BUBBLES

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
    while len(lines) < USUAL_MAX_BUBBLES and (split := with_longest_split(lines, habit.long_chars)):
        lines = split
    return "\n".join(punctuated_by_habit(line, habit) for line in lines)


def without_marks_unlike(line: str, form: TurnForm) -> str:
    """Takes out a final full stop, and commas between Chinese words, if the form has none."""
    if not form.ends_in_full_stop:
        line = _FINAL_STOP.sub("", line) or line
    return line if form.has_comma else _PAUSE.sub(" ", line)


def with_longest_split(lines: list[str], longer_than: int) -> list[str] | None:
    """Returns the lines with the longest split in two at a pause, if any has one."""
    for line in sorted(lines, key=len, reverse=True):
        breaks = [] if _ENCLOSED.search(line) else list(_BREAK.finditer(line))
        if len(line) > longer_than and breaks:
            middle, place = len(line) / 2, lines.index(line)
            end = min(breaks, key=lambda found: abs(found.end() - middle)).end()
            return [*lines[:place], line[:end].rstrip("，, "), line[end:], *lines[place + 1 :]]
    return None


def punctuated_by_habit(line: str, habit: Habit) -> str:
    if habit.exclamations < _ALMOST_NEVER:
        line = _EXCLAMATION.sub(lambda found: "，" * (found.end() < len(found.string)), line)
        line = re.sub(r"，(?=[\[\s」”）)])", "", line)
    if habit.full_stops < RARELY:
        line = _FINAL_STOP.sub("", line) or line
    return _PAUSE.sub(" ", line) if habit.spaces > _MOSTLY else line
