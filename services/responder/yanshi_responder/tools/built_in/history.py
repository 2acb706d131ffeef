"""Searching what this chat may recall."""

from functools import partial

from pydantic import Field

from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.memory.recall import Recalled, SearchWords
from yanshi_contracts.responder.tools import LookUp
from yanshi_prompts.transcript import Transcript
from yanshi_responder.tools.base import Arguments, Call, Result, Tool
from yanshi_runtime.erasure.tombstones import people_behind, together
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.text.incoming import cut

_SHOWN = 8


class Query(Arguments):
    query: str = Field(min_length=1, max_length=300)
    search: SearchWords = ()


async def _look_up(bus: Bus, call: Call, *, messages: bool) -> Result:
    turn, snapshot = call.turn, call.turn.snapshot
    asking = tuple(line.id for line in snapshot.window)
    request = LookUp(
        account=turn.account,
        chat=turn.chat,
        query=call.arguments.query,
        search=call.arguments.search,
        exclude=asking,
    )
    found = await bus.ask(request, timeout_s=8)

    def is_wanted(item: Recalled) -> bool:
        return (item.type == "message" and item.chat == turn.chat) == messages

    items = list(filter(is_wanted, found.items))[:_SHOWN]
    transcript = Transcript(snapshot.timezone, snapshot.language)
    lines = [f"{cut(transcript.recalled(item), 400)} (id {item.id})" for item in items]
    people = together(*map(people_behind, items))
    if found.partial:
        warning = say(snapshot.language, "prompts.partial")
        return Result("\n".join([warning, *lines]), warning, people)
    return Result(
        "\n".join(lines) or call.say("responder.tools.built_in.nothing_found"), "", people
    )


def search_history_tool(bus: Bus) -> Tool:
    about = phrase("responder.tools.built_in.about.search_history")
    return Tool("search_history", about, Query, partial(_look_up, bus, messages=True))


def recall_tool(bus: Bus) -> Tool:
    about = phrase("responder.tools.built_in.about.recall")
    return Tool("recall", about, Query, partial(_look_up, bus, messages=False))
