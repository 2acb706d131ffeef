"""What the coach's model proposes, read from its answer."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, ValidationError

from yanshi_contracts.common.base import Contract
from yanshi_runtime.models.json_in_text import object_with
from yanshi_runtime.text.incoming import clean

MAX_CHARS = 300
TOP_MOOD = 5
_MAX_REPAIRED_CHARS = 5000
"""Repairing an endless answer would hold up every chat for seconds."""
PLAN = ("goal", "quarter", "month", "week")


def _text(max_chars: int) -> BeforeValidator:
    def one_line(value: object) -> str:
        text = " ".join(clean(value).split()) if isinstance(value, str) else ""
        return text if len(text) <= max_chars else text[: max_chars - 1] + "…"

    return BeforeValidator(one_line)


def _mood(value: object) -> int | None:
    return int(str(value)) if str(value) in map(str, range(1, TOP_MOOD + 1)) else None


def _day(value: object) -> date | None:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        return None


class Reviewed(Contract):
    """A day's review, or a correction of one. What the person did not mention is empty."""

    day: Annotated[date | None, BeforeValidator(_day)] = None
    mood: Annotated[int | None, BeforeValidator(_mood)] = None
    today_done: Annotated[str, _text(80)] = ""
    next_todo: Annotated[str, _text(80)] = ""
    needs_human: bool | None = None

    @property
    def is_empty(self) -> bool:
        """Whether the model only copied the form, as some do on every turn."""
        return not (self.mood or self.today_done or self.next_todo or self.needs_human)


class Advice(Contract):
    """What the model proposes."""

    quote: Annotated[str, _text(60)] = ""
    reply: Annotated[str, _text(2 * MAX_CHARS)] = ""
    today: Annotated[str, _text(60)] = ""
    crisis: bool | None = None
    answered: bool | None = None
    """Whether the person answered the opening question."""
    goal: Annotated[str, _text(45)] = ""
    quarter: Annotated[str, _text(45)] = ""
    month: Annotated[str, _text(45)] = ""
    week: Annotated[str, _text(45)] = ""
    review: Reviewed | None = None

    @property
    def plan(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in PLAN if getattr(self, name)}


def read_advice(answer: str) -> Advice:
    """Returns the advice in an answer. Words that are not JSON are taken as the reply."""
    if "{" not in answer:
        return Advice(reply=answer)
    import json_repair

    braced = answer[answer.index("{") :][:_MAX_REPAIRED_CHARS]
    try:
        whole = object_with("reply", answer, repair=False)
        return Advice.model_validate(whole or json_repair.loads(braced))
    except (ValidationError, ValueError, RecursionError):
        return Advice()
