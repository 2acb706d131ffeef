"""Searching what this chat may recall."""

from functools import partial

from pydantic import Field

from yanshi_contracts.common.words import say
from yanshi_contracts.memory.recall import Recalled, SearchWords
from yanshi_contracts.responder.tools import LookUp
from yanshi_prompts.transcript import Transcript
from yanshi_responder.tools.base import Arguments, Call, Result, Tool
from yanshi_runtime.erasure.tombstones import people_behind, together
from yanshi_runtime.text.incoming import cut

_SHOWN = 8


class Query(Arguments):
    query: str = Field(min_length=1, max_length=300)
    search: SearchWords = ()


async def _look_up(call: Call, *, messages: bool) -> Result:
    turn, snapshot = call.turn, call.turn.snapshot
    asking = tuple(line.id for line in snapshot.window)
    request = LookUp(
        account=turn.account,
        chat=turn.chat,
        query=call.arguments.query,
        search=call.arguments.search,
        exclude=asking,
    )
    found = await call.context.bus.ask(request, timeout_s=8)

    def is_wanted(item: Recalled) -> bool:
        return (item.type == "message" and item.chat == turn.chat) == messages

    items = list(filter(is_wanted, found.items))[:_SHOWN]
    transcript = Transcript(snapshot.timezone, snapshot.language)
    lines = [f"{cut(transcript.recalled(item), 400)} (id {item.id})" for item in items]
    people = together(*map(people_behind, items))
    if found.partial:
        warning = say(snapshot.language, "prompts.partial")
        return Result("\n".join([warning, *lines]), warning, people)
    return Result("\n".join(lines) or call.worded("没有找到。", "Nothing was found."), "", people)


SEARCH_HISTORY = Tool(
    "search_history",
    (
        "搜这个聊天以前的消息。search 是当时可能说过的词，如近义词。回答时说明是谁、哪天说的。",
        "Search this chat's earlier messages. `search` lists words that may have been said then, "
        "such as synonyms and examples. In your answer, say who said it and when.",
    ),
    Query,
    partial(_look_up, messages=True),
)
RECALL = Tool(
    "recall",
    ("回想你记得的人和事。", "Recall what you know of people and things."),
    Query,
    partial(_look_up, messages=False),
)
