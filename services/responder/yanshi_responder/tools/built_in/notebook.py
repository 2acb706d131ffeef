"""Notes, to-dos and events. Each belongs to the chat that it was made in."""

from datetime import timedelta
from functools import partial
from typing import Any, Literal

from pydantic import Field

from yanshi_contracts.responder.tools import Entry
from yanshi_prompts.transcript import as_data
from yanshi_responder.notebook import store as entries
from yanshi_responder.tools.base import Arguments, Call, Refused, Result, Tier, Tool
from yanshi_responder.tools.built_in.times import future_time, read_back
from yanshi_runtime.erasure.tombstones import together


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


async def _add(call: Call, when: str = "", **values: Any) -> Result:
    add = partial(entries.add, call.turn, call.context.clock.now(), values)
    if (number := await call.context.database.write(add)) is None:
        raise Refused(f"nothing was saved: a chat keeps {entries.MAX_PER_CHAT} at most")
    receipt = call.worded("（已记下 #{}{}）", "(Saved as #{}{})").format(number, when)
    return Result(receipt, receipt)


async def _add_note(call: Call) -> Result:
    return await _add(call, kind=call.arguments.kind, text=call.arguments.text)


async def _add_event(call: Call) -> Result:
    event = call.arguments
    at = future_time(call, event.at)
    times = {"starts_at": at, "ends_at": at + timedelta(minutes=event.minutes)}
    return await _add(call, f", {read_back(call, at)}", kind="event", text=event.text, **times)


async def _list(kinds: tuple[str, ...], call: Call) -> Result:
    query = entries.current(call.turn.account, call.turn.chat, kinds, call.context.clock.now())
    rows = await call.context.database.read(lambda tx: tx.rows(query))
    found = [row for row in rows if call.arguments.containing.casefold() in row.text.casefold()]

    def line(entry: Entry) -> str:
        label = read_back(call, entry.starts_at) if entry.starts_at else entry.kind
        return f"#{entry.number} [{label}] {as_data(entry.text)}"

    text = "\n".join(line(Entry(**row._mapping)) for row in found)
    people = together(*(dict.fromkeys(row.people, row.at) for row in found))
    return Result(text or call.worded("没有。", "There are none."), people=people)


async def _remove(kinds: tuple[str, ...], call: Call) -> Result:
    number = call.arguments.number
    if not await call.context.database.write(partial(entries.remove, call.turn, kinds, number)):
        raise Refused("this chat has none with that number")
    receipt = call.worded("（已划掉 #{}）", "(Crossed off #{})").format(number)
    return Result(receipt, receipt)


_own = partial(Tool, is_trusted=True)
NOTES = (
    _own(
        "add_note",
        ("记一条笔记或待办。", "Save a note or a to-do."),
        NewNote,
        _add_note,
        Tier.WRITE,
    ),
    _own(
        "list_notes",
        ("列出笔记和待办。", "List the notes and to-dos."),
        Containing,
        partial(_list, ("note", "todo")),
    ),
    _own(
        "remove_note",
        ("划掉一条笔记或做完的待办。", "Cross off a note, or a to-do that is done."),
        Which,
        partial(_remove, ("note", "todo")),
        Tier.WRITE,
    ),
)
EVENTS = (
    _own(
        "add_event",
        (
            "加一个日程。at 是当地时间 YYYY-MM-DD HH:MM。",
            "Add an event to the calendar. `at` is local, as YYYY-MM-DD HH:MM.",
        ),
        NewEvent,
        _add_event,
        Tier.WRITE,
    ),
    _own(
        "list_events",
        ("列出接下来的日程。", "List the coming events."),
        Containing,
        partial(_list, ("event",)),
    ),
    _own(
        "remove_event",
        ("删掉一个日程。", "Remove an event."),
        Which,
        partial(_remove, ("event",)),
        Tier.WRITE,
    ),
)
