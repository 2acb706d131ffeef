"""Reminders, which are schedules of the judge's in the chat that asked."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from yanshi_contracts.common.base import Request
from yanshi_contracts.judge.schedules import (
    CancelSchedule,
    ListSchedules,
    MakeSchedule,
    Plan,
    Schedule,
    Schedules,
)
from yanshi_contracts.outbox.sends import FindHolds
from yanshi_prompts.transcript import as_data
from yanshi_responder.tools.base import Arguments, Call, Refused, Result, Tier, Tool
from yanshi_responder.tools.built_in.times import future_time, read_back
from yanshi_runtime.errors import Outage

_TAG = "reminder"
_MAX_UNANSWERED = 30
_CRON = {
    "daily": "{0.minute} {0.hour} * * *",
    "weekdays": "{0.minute} {0.hour} * * 1-5",
    "weekly": "{0.minute} {0.hour} * * {0:%w}",
    "monthly": "{0.minute} {0.hour} {0.day} * *",
}


class NewReminder(Arguments):
    at: str
    text: str = Field(min_length=1, max_length=200)
    repeat: Literal["once", "daily", "weekdays", "weekly", "monthly"] = "once"


class WhichReminder(Arguments):
    id: str = Field(min_length=1, max_length=100)


async def _ask(call: Call, request: Request[Schedules]) -> tuple[Schedule, ...]:
    answer = await call.context.bus.ask(request, timeout_s=8)
    if answer.refusal:
        raise Refused(answer.refusal)
    return answer.items


async def _reminders(call: Call) -> list[Schedule]:
    waiting = await _ask(call, ListSchedules(account=call.turn.account, chat=call.turn.chat))
    return [each for each in waiting if each.tag == _TAG]


def _when(call: Call, reminder: Schedule) -> str:
    assert reminder.next_at is not None
    repeats = call.worded("起，重复", ", repeating") if reminder.cron else ""
    return read_back(call, reminder.next_at) + repeats


async def _delay(call: Call, at: datetime) -> str:
    """What a receipt adds if the guards against a ban hold a reminder that is due at `at`."""
    if not call.context.settings.is_guarded(call.turn.account, call.turn.chat):
        return ""
    try:
        [end] = (await call.context.bus.ask(FindHolds(account=call.turn.account, times=(at,)))).ends
    except Outage:
        # The reminder is set, and the receipt must say so.
        return call.worded(
            "；那时若不便主动发消息，会晚些发", "; later if I may not write first then"
        )
    if end <= at:
        return ""
    words = call.worded(
        "；那时账号不能主动发消息，要等到 {} 才发",
        "; the account may not write first then, so it waits until {}",
    )
    return words.format(read_back(call, end))


async def _set(call: Call) -> Result:
    turn, wanted = call.turn, call.arguments
    at, cron = future_time(call, wanted.at), _CRON.get(wanted.repeat)
    plan = Plan(
        at=None if cron else at,
        cron=cron and cron.format(at),
        starts_at=at if cron else None,
        say=call.worded("提醒：", "Reminder: ") + wanted.text,
        max_unanswered=_MAX_UNANSWERED if cron else 0,
        tag=_TAG,
    )
    people = dict.fromkeys(turn.answers, turn.opened_at)
    [made] = await _ask(
        call,
        MakeSchedule(account=turn.account, chat=turn.chat, key=call.key, plan=plan, people=people),
    )
    when = _when(call, made) + await _delay(call, made.next_at or at)
    receipt = call.worded("（提醒已设：{}）", "(Reminder set: {})").format(when)
    return Result(f"{receipt} id {made.id}", receipt)


async def _list(call: Call) -> Result:
    waiting = await _reminders(call)
    lines = [f"id {each.id} [{_when(call, each)}] {as_data(each.say or '')}" for each in waiting]
    people = {person: call.turn.opened_at for each in waiting for person in each.people}
    return Result("\n".join(lines) or call.worded("没有提醒。", "There are none."), people=people)


async def _cancel(call: Call) -> Result:
    turn = call.turn
    reminder = next((r for r in await _reminders(call) if r.id == call.arguments.id), None)
    if reminder is None:
        raise Refused("this chat has no such reminder")
    await _ask(call, CancelSchedule(account=turn.account, chat=turn.chat, id=reminder.id))
    receipt = call.worded("（提醒已取消：{}）", "(Reminder cancelled: {})")
    return Result(text := receipt.format(_when(call, reminder)), text)


REMINDERS = (
    Tool(
        "set_reminder",
        (
            "到时在这个聊天里提醒。at 是当地时间 YYYY-MM-DD HH:MM，不清楚就先问。",
            "Remind this chat later. `at` is local, as YYYY-MM-DD HH:MM. If unclear, ask first.",
        ),
        NewReminder,
        _set,
        Tier.WRITE,
        is_trusted=True,
    ),
    Tool(
        "list_reminders",
        ("列出提醒和它们的 id。", "List the reminders with their ids."),
        Arguments,
        _list,
        is_trusted=True,
    ),
    Tool(
        "cancel_reminder",
        ("取消一个提醒。", "Cancel a reminder."),
        WhichReminder,
        _cancel,
        Tier.WRITE,
        is_trusted=True,
    ),
)
