"""How the coach hears and answers. No clock, database or model inside."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from yanshi_contracts.common.base import Contract
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.responder.coaching import Coaching, Review
from yanshi_prompts.transcript import (
    as_data,
    describe_persona,
    describe_scene,
    sections,
    weekday_name,
)
from yanshi_responder.coach.wording import WORDS
from yanshi_runtime.models.json_in_text import object_with
from yanshi_runtime.text.incoming import clean

MAX_CHARS = 300
TOP_MOOD = 5
_MAX_REPAIRED_CHARS = 5000
"""Repairing an endless answer would hold up every chat for seconds."""
PLAN = ("goal", "quarter", "month", "week")

_END = r"[\s!！。.~～吧了啊]*"
STOP = re.compile(
    rf"(?:(?:停止|暂停|结束)教练|(?:以后)?(?:别|不要|不用)再?(?:给我发(?:消息)?|发(?:消息)?|找我|提醒我|打扰我)"
    rf"|stop(?: coaching)?){_END}",
    re.IGNORECASE,
)
RESUME = re.compile(rf"(?:继续教练|resume coaching){_END}", re.IGNORECASE)
NEW_GOAL = re.compile(rf"(?:我想)?(?:换个目标|new goal){_END}", re.IGNORECASE)
_PREACHING = re.compile(r"[你您]\s*应该|you should", re.IGNORECASE)


def _text(max_chars: int) -> BeforeValidator:
    def one_line(value: object) -> str:
        text = " ".join(clean(value).split()) if isinstance(value, str) else ""
        return text if len(text) <= max_chars else text[: max_chars - 1] + "…"

    return BeforeValidator(one_line)


def _mood(value: object) -> int | None:
    return int(str(value)) if str(value) in map(str, range(1, TOP_MOOD + 1)) else None


class Reviewed(Contract):
    mood: Annotated[int | None, BeforeValidator(_mood)] = None
    today_done: Annotated[str, _text(80)] = ""
    next_todo: Annotated[str, _text(80)] = ""
    needs_human: bool | None = None

    def on(self, day: date) -> Review:
        is_unsure = bool(self.needs_human) or self.mood is None
        return Review.model_validate(vars(self) | {"day": day, "needs_human": is_unsure})


class Advice(Contract):
    """What the model proposes."""

    quote: Annotated[str, _text(60)] = ""
    reply: Annotated[str, _text(2 * MAX_CHARS)] = ""
    today: Annotated[str, _text(60)] = ""
    crisis: bool | None = None
    goal: Annotated[str, _text(45)] = ""
    quarter: Annotated[str, _text(45)] = ""
    month: Annotated[str, _text(45)] = ""
    week: Annotated[str, _text(45)] = ""
    review: Reviewed | None = None

    @property
    def plan(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in PLAN if getattr(self, name)}


def read_advice(answer: str) -> Advice:
    """Words that are not JSON are taken as the reply."""
    if "{" not in answer:
        return Advice(reply=answer)
    import json_repair

    braced = answer[answer.index("{") :][:_MAX_REPAIRED_CHARS]
    try:
        whole = object_with("reply", answer, repair=False)
        return Advice.model_validate(whole or json_repair.loads(braced))
    except (ValidationError, ValueError, RecursionError):
        return Advice()


def prompt(
    snapshot: Snapshot, state: Coaching, reviews: Sequence[Review], extra: str
) -> list[dict[str, Any]]:
    """The goal comes from the coach's own table, so no summary or trimming can drop it."""
    words = WORDS[snapshot.language]
    days = [
        words.review.format(day=r.day, mood=r.mood or "?", done=r.today_done, todo=r.next_todo)
        for r in reviews
    ]
    notes = [*plan_lines(snapshot, state), *map(words.answers.format, state.answers), *days]
    ending = sections({words.notes: list(map(as_data, notes)), words.extra: [extra]})
    rules = words.listening if state.crisis else words.rules
    scene = describe_scene(snapshot.model_copy(update={"task": None}))
    return [
        {"role": "system", "content": rules.format(persona=describe_persona(snapshot))},
        {"role": "user", "content": f"{scene}\n\n{ending}"},
    ]


def plan_lines(snapshot: Snapshot, plan: Coaching | Advice) -> list[str]:
    steps = zip(WORDS[snapshot.language].plan, PLAN, strict=True)
    return [form.format(getattr(plan, name)) for form, name in steps if getattr(plan, name)]


def is_sound(advice: Advice, snapshot: Snapshot, state: Coaching) -> bool:
    """Whether it can be said with no mending."""
    is_asking = advice.review is not None and advice.review.on(date.min).needs_human
    is_whole = bool(advice.today) and _was_said(advice.quote, snapshot, state)
    return (
        bool(advice.reply)
        and (is_whole or is_asking or state.crisis)
        and not _PREACHING.search(advice.reply + advice.today)
        and advice.reply in worded(advice, snapshot, state)
    )


def worded(advice: Advice, snapshot: Snapshot, state: Coaching) -> str:
    """Within the limit, with no preaching and no invented quote, whatever the model wrote."""
    words = WORDS[snapshot.language]
    cited = words.cited.format(advice.quote) if _was_said(advice.quote, snapshot, state) else ""
    ending = words.today.format(advice.today) if advice.today else ""
    if state.crisis:
        cited, ending = "", words.help
    room = MAX_CHARS - len(snapshot.settings.label + cited + ending) - 1
    reply = advice.reply
    if len(reply) > room:
        last_stop = max(reply.rfind(stop, 0, room) for stop in "。！？.!?")
        reply = reply[: last_stop + 1]
    return without_preaching(f"{cited}{reply}\n{ending}".strip(), snapshot)


def without_preaching(text: str, snapshot: Snapshot) -> str:
    return _PREACHING.sub(WORDS[snapshot.language].softer, text)


def mood_chart(snapshot: Snapshot, reviews: Sequence[Review], today: date) -> str:
    """The scale is fixed, so that a flat week looks flat."""
    words, moods = WORDS[snapshot.language], {each.day: each.mood for each in reviews}
    lines = [words.chart]
    for day in (today - timedelta(days=ago) for ago in range(7, 0, -1)):
        mood = moods.get(day) or 0
        bar = "■" * mood + "□" * (TOP_MOOD - mood)
        name = weekday_name(snapshot.language, day)[:3]
        lines.append(f"{bar} {name} {mood or words.no_review}")
    return "\n".join(lines)


def _was_said(quote: str, snapshot: Snapshot, state: Coaching) -> bool:
    lines = (*snapshot.context, *snapshot.window)
    theirs = [line.text for line in lines if line.origin in (Origin.OTHER, Origin.OWNER)]
    is_fit = bool(quote) and not _PREACHING.search(quote)
    return is_fit and any(quote in text for text in (*theirs, *state.answers))
