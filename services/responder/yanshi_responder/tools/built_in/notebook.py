"""Notes, to-dos and events. Each belongs to the chat that it was made in."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Literal

from pydantic import Field

from yanshi_prompts.transcript import as_data
from yanshi_responder.notebook import store as entries
from yanshi_responder.notebook.store import NewEntry
from yanshi_responder.tables import EntryRow
from yanshi_responder.tools.base import Arguments, Call, Result, Tier, Tool, ToolRefused, own_tool
from yanshi_responder.tools.built_in.times import future_time, read_back
from yanshi_runtime.database.base import Database
from yanshi_runtime.erasure.tombstones import together

_NOTE_KINDS = ("note", "todo")
_EVENT_KINDS = ("event",)


class NewNote(Arguments):
    text: str = Field(min_length=1, max_length=1000)
    kind: Literal["note", "todo"] = "note"


class NewEvent(Arguments):
    text: str = Field(min_length=1, max_length=200)
    at: str
    minutes: int = Field(default=60, ge=1, le=30 * 24 * 60)


class Containing(Arguments):
    containing: str = Field(default="", max_length=100)


class Which(Arguments):
    number: int = Field(ge=1, lt=2**31)


@dataclass(frozen=True)
class Notebook:
    database: Database

    def note_tools(self) -> tuple[Tool, ...]:
        return (
            own_tool("add_note", NewNote, self._add_note, Tier.WRITE),
            own_tool("list_notes", Containing, partial(self._list, _NOTE_KINDS), Tier.READ),
            own_tool("remove_note", Which, partial(self._remove, _NOTE_KINDS), Tier.WRITE),
        )

    def event_tools(self) -> tuple[Tool, ...]:
        return (
            own_tool("add_event", NewEvent, self._add_event, Tier.WRITE),
            own_tool("list_events", Containing, partial(self._list, _EVENT_KINDS), Tier.READ),
            own_tool("remove_event", Which, partial(self._remove, _EVENT_KINDS), Tier.WRITE),
        )

    async def _add_note(self, call: Call) -> Result:
        return await self._add(call, NewEntry(call.arguments.kind, call.arguments.text))

    async def _add_event(self, call: Call) -> Result:
        starts_at = future_time(call, call.arguments.at)
        ends_at = starts_at + timedelta(minutes=call.arguments.minutes)
        return await self._add(call, NewEntry("event", call.arguments.text, starts_at, ends_at))

    async def _add(self, call: Call, entry: NewEntry) -> Result:
        number = await self.database.write(partial(entries.add, call.turn, call.now, entry))
        if number is None:
            raise ToolRefused("responder.tools.built_in.notebook.full", n=entries.MAX_PER_CHAT)
        when = f", {read_back(call, entry.starts_at)}" if entry.starts_at else ""
        receipt = call.say("responder.tools.built_in.notebook.saved", number=number, when=when)
        return Result(receipt, receipt)

    async def _list(self, kinds: tuple[str, ...], call: Call) -> Result:
        turn, wanted = call.turn, call.arguments.containing.casefold()
        current = partial(entries.current, turn.account, turn.chat, kinds, call.now)
        found = [row for row in await self.database.read(current) if wanted in row.text.casefold()]
        text = "\n".join(_line(call, row) for row in found)
        people = together(*(dict.fromkeys(row.people, row.at) for row in found))
        return Result(text or call.say("responder.tools.built_in.notebook.empty"), people=people)

    async def _remove(self, kinds: tuple[str, ...], call: Call) -> Result:
        number = call.arguments.number
        if not await self.database.write(partial(entries.remove, call.turn, kinds, number)):
            raise ToolRefused("responder.tools.built_in.notebook.no_such")
        receipt = call.say("responder.tools.built_in.notebook.removed", number=number)
        return Result(receipt, receipt)


def _line(call: Call, entry: EntryRow) -> str:
    label = read_back(call, entry.starts_at) if entry.starts_at else entry.kind
    return f"#{entry.seq} [{label}] {as_data(entry.text)}"
