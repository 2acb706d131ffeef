"""Reading the owner's other chats, from the owner's chat."""

from functools import partial

from pydantic import model_validator

from yanshi_contracts.judge.owner.reading import (
    ChatName,
    PastDay,
    ReadChats,
    ReadingQuery,
    SearchText,
    View,
)
from yanshi_responder.tools.base import Arguments, Call, Result, Tool
from yanshi_runtime.messaging.bus import Bus

_SOURCES_NAMED = 6


class _WithOptions(Arguments):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, object]) -> dict[str, object]:
        """Models write an empty text for an argument that they mean to leave out."""
        return {name: value for name, value in given.items() if value not in ("", None)}


class _Digest(_WithOptions):
    day: PastDay | None = None


class _Chat(_WithOptions):
    chat: ChatName
    day: PastDay | None = None


class _Search(_WithOptions):
    words: SearchText
    chat: ChatName | None = None


_TAKES: dict[View, type[Arguments]] = {
    View.INBOX: Arguments,
    View.DIGEST: _Digest,
    View.CHAT: _Chat,
    View.SEARCH: _Search,
}


async def _read(bus: Bus, view: View, max_chars: int, call: Call) -> Result:
    turn = call.turn
    query = ReadingQuery(
        **vars(call.arguments), language=turn.snapshot.language, max_chars=max_chars
    )
    asked = ReadChats(account=turn.account, chat=turn.chat, view=view, query=query)
    reading = await bus.ask(asked, timeout_s=15)
    if not reading.sources:
        return Result(reading.text)
    named, more = list(reading.sources[:_SOURCES_NAMED]), len(reading.sources) - _SOURCES_NAMED
    if more > 0:
        receipt = call.say("responder.tools.built_in.sources_and_more", chats=named, n=more)
    else:
        receipt = call.say("responder.tools.built_in.sources", chats=named)
    return Result(reading.text, receipt, reading.people)


def chat_tools(bus: Bus, max_chars: int) -> tuple[Tool, ...]:
    return tuple(
        Tool(
            view.value,
            view.about,
            takes,
            partial(_read, bus, view, max_chars),
            reads_other_chats=True,
        )
        for view, takes in _TAKES.items()
    )
