"""How the coach hears and answers. No clock, database or model inside."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from yanshi_contracts.common.words import say
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.responder.coaching import Coaching, Review
from yanshi_prompts.transcript import (
    weekday_name,
)
from yanshi_responder.coach.advice import MAX_CHARS, PLAN, TOP_MOOD, Advice, Reviewed

_REVIEW_OPEN_FOR = timedelta(days=1)
_CORRECTABLE_FOR = timedelta(days=7)
_END = r"[\s!！。.~～吧了啊]*"
STOP = re.compile(
    rf"(?:(?:停止|暂停|结束)教练|(?:以后)?(?:别|不要|不用)再?(?:给我发(?:消息)?|发(?:消息)?|找我|提醒我|打扰我)"
    rf"|stop(?: coaching)?){_END}",
    re.IGNORECASE,
)
RESUME = re.compile(rf"(?:继续教练|resume coaching){_END}", re.IGNORECASE)
NEW_GOAL = re.compile(rf"(?:我想)?(?:换个目标|new goal){_END}", re.IGNORECASE)
_PREACHING = re.compile(r"[你您]\s*应该|you should", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:[?？]|[吗么]|干嘛|干啥|啥意思|什么意思)\W{0,3}$|你是谁|who are you", re.IGNORECASE
)
_COURTESY = re.compile(
    r"好的?|嗯|哦|谢谢|你好|晚安|再见|拜拜|ok|thanks|hello|good ?night|bye|\W", re.I
)


def looks_like_a_question(said: str) -> bool:
    return _QUESTION.search(said) is not None


def is_an_answer(advice: Advice, said: str) -> bool:
    """Whether a line answers the opening question. Its form decides if the model has not."""
    if advice.answered is not None:
        return advice.answered
    return not looks_like_a_question(said) and bool(_COURTESY.sub("", said))


def merged_review(
    reviewed: Reviewed, state: Coaching, earlier: Sequence[Review], today: date
) -> Review:
    """Returns a day's review. A correction changes only what it mentions."""
    day, due = reviewed.day, state.review_due
    if day is None or not today - _CORRECTABLE_FOR <= day <= today:
        day = due if due and today - due <= _REVIEW_OPEN_FOR else today
    blank = Review(day=day, mood=None, today_done="", next_todo="", needs_human=False)
    before = next((each for each in earlier if each.day == day), blank)
    mood = reviewed.mood or before.mood
    return Review(
        day=day,
        mood=mood,
        today_done=reviewed.today_done or before.today_done,
        next_todo=reviewed.next_todo or before.next_todo,
        needs_human=bool(reviewed.needs_human) or mood is None,
    )


def plan_lines(snapshot: Snapshot, state: Coaching) -> list[str]:
    return [
        say(snapshot.language, f"responder.coach.plan.{step}", text=getattr(state, step))
        for step in PLAN
        if getattr(state, step)
    ]


def is_sound(advice: Advice, snapshot: Snapshot, state: Coaching) -> bool:
    """Whether the advice can be said with no mending."""
    return (
        bool(advice.reply)
        and not _PREACHING.search(advice.reply + advice.today)
        and advice.reply in worded(advice, snapshot, state)
    )


def worded(advice: Advice, snapshot: Snapshot, state: Coaching) -> str:
    """Returns the advice as words: within the limit, with no preaching and no invented quote."""
    words, cited, ending = partial(say, snapshot.language), "", ""
    if _was_said_earlier(advice.quote, snapshot, state):
        cited = words("responder.coach.says.cited", text=advice.quote)
    if advice.today:
        ending = words("responder.coach.says.today", text=advice.today)
    if state.crisis:
        cited, ending = "", words("responder.coach.says.help")
    room = MAX_CHARS - len(snapshot.settings.label + cited + ending) - 1
    reply = advice.reply
    if len(reply) > room:
        last_stop = max(reply.rfind(stop, 0, room) for stop in "。！？.!?")
        reply = reply[: last_stop + 1]
    return without_preaching(f"{cited}{reply}\n{ending}".strip(), snapshot)


def without_preaching(text: str, snapshot: Snapshot) -> str:
    return _PREACHING.sub(say(snapshot.language, "responder.coach.says.softer"), text)


def mood_chart(snapshot: Snapshot, reviews: Sequence[Review], today: date) -> str:
    """Returns a bar for each day of last week, on a fixed scale: a flat week looks flat."""
    words, moods = partial(say, snapshot.language), {each.day: each.mood for each in reviews}
    lines = [words("responder.coach.says.chart")]
    for day in (today - timedelta(days=ago) for ago in range(7, 0, -1)):
        mood = moods.get(day) or 0
        bar = "■" * mood + "□" * (TOP_MOOD - mood)
        name = weekday_name(snapshot.language, day)[:3]
        score = mood or words("responder.coach.says.no_review")
        lines.append(f"{bar} {name} {score}")
    return "\n".join(lines)


def _was_said_earlier(quote: str, snapshot: Snapshot, state: Coaching) -> bool:
    """Whether the person said these words before this turn. An echo would be parroting."""
    theirs = [line.text for line in snapshot.context if line.origin in (Origin.OTHER, Origin.OWNER)]
    is_echo = any(quote in line.text for line in snapshot.window)
    is_fit = bool(quote) and not is_echo and not _PREACHING.search(quote)
    return is_fit and any(quote in text for text in (*theirs, *state.answers))
