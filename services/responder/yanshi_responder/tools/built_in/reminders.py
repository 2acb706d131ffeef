"""Reminders, which are schedules of the judge's in the chat that asked."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from pydantic import Field

from yanshi_contracts.common.base import Request
from yanshi_contracts.common.words import verbatim
from yanshi_contracts.judge.schedules import (
    CancelSchedule,
    ListSchedules,
    MakeSchedule,
    Plan,
    Schedule,
    Schedules,
)
from yanshi_contracts.outbox.sends import FindGuardEnds
from yanshi_prompts.transcript import as_data
from yanshi_responder.tools.base import Arguments, Call, Result, Tier, Tool, ToolRefused, own_tool
from yanshi_responder.tools.built_in.times import future_time, read_back
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.root import Settings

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


@dataclass(frozen=True)
class Reminders:
    settings: Settings
    bus: Bus

    def tools(self) -> tuple[Tool, ...]:
        set_reminder = own_tool("set_reminder", NewReminder, self._set, Tier.WRITE)
        return (
            replace(set_reminder, spoken_argument="text"),
            own_tool("list_reminders", Arguments, self._list, Tier.READ),
            own_tool("cancel_reminder", WhichReminder, self._cancel, Tier.WRITE),
        )

    async def _set(self, call: Call) -> Result:
        turn, wanted = call.turn, call.arguments
        at, cron = future_time(call, wanted.at), _CRON.get(wanted.repeat)
        plan = Plan(
            at=None if cron else at,
            cron=cron and cron.format(at),
            starts_at=at if cron else None,
            say=call.say("responder.tools.built_in.reminders.text", text=wanted.text),
            max_unanswered=_MAX_UNANSWERED if cron else 0,
            tag=_TAG,
        )
        people = dict.fromkeys(turn.answers, turn.opened_at)
        request = MakeSchedule(
            account=turn.account, chat=turn.chat, key=call.key, plan=plan, people=people
        )
        [made] = await self._ask_judge(request)
        when = _when(call, made) + await self._note_on_delay(call, made.next_at or at)
        receipt = call.say("responder.tools.built_in.reminders.set", when=when)
        return Result(f"{receipt} id {made.id}", receipt)

    async def _list(self, call: Call) -> Result:
        waiting = await self._waiting(call)
        lines = [
            f"id {each.id} [{_when(call, each)}] {as_data(each.say or '')}" for each in waiting
        ]
        people = {person: call.turn.opened_at for each in waiting for person in each.people}
        text = "\n".join(lines) or call.say("responder.tools.built_in.reminders.empty")
        return Result(text, people=people)

    async def _cancel(self, call: Call) -> Result:
        turn, waiting = call.turn, await self._waiting(call)
        reminder = next((each for each in waiting if each.id == call.arguments.id), None)
        if reminder is None:
            raise ToolRefused("responder.tools.built_in.reminders.no_such")
        await self._ask_judge(CancelSchedule(account=turn.account, chat=turn.chat, id=reminder.id))
        receipt = call.say(
            "responder.tools.built_in.reminders.cancelled", when=_when(call, reminder)
        )
        return Result(receipt, receipt)

    async def _waiting(self, call: Call) -> list[Schedule]:
        request = ListSchedules(account=call.turn.account, chat=call.turn.chat)
        return [each for each in await self._ask_judge(request) if each.tag == _TAG]

    async def _ask_judge(self, request: Request[Schedules]) -> tuple[Schedule, ...]:
        answer = await self.bus.ask(request, timeout_s=8)
        if answer.refusal:
            raise ToolRefused(verbatim(str(answer.refusal)))
        return answer.items

    async def _note_on_delay(self, call: Call, at: datetime) -> str:
        """Returns what a receipt adds if the guards against a ban hold a reminder due at `at`."""
        if not self.settings.is_guarded(call.turn.account, call.turn.chat):
            return ""
        try:
            [end] = (await self.bus.ask(FindGuardEnds(account=call.turn.account, times=(at,)))).ends
        except Outage:
            # The reminder is set, and the receipt must say so.
            return call.say("responder.tools.built_in.reminders.may_be_late")
        if end <= at:
            return ""
        return call.say("responder.tools.built_in.reminders.waits_until", when=read_back(call, end))


def _when(call: Call, reminder: Schedule) -> str:
    assert reminder.next_at is not None
    first = read_back(call, reminder.next_at)
    if reminder.cron:
        return call.say("responder.tools.built_in.reminders.repeating", first=first)
    return first
