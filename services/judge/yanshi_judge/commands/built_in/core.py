"""The commands that are always on: hush, 叫本人, pause and memories."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from yanshi_contracts.common.base import AnswerT, Request
from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.memory.recall import (
    PERSONAL_COMMAND,
    MemoryCommand,
    is_memory_command,
)
from yanshi_judge.chats import store as chats
from yanshi_judge.commands import Command, CommandContext, FixedReply, Place, Step, whole_line
from yanshi_judge.snapshots import summary_store
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage

HUSH = "hush"
"""This command has no turn, since it must also stop the turn that is under way."""

_PATIENCE = timedelta(seconds=15)
"""The chat's next line waits meanwhile, and may be 暂停."""
END = r"[\s!！。.~～吧啊呀]*"
CALL_OWNER = whole_line(rf"叫本人(?:出?来)?{END}")


def _at_once(
    step: Callable[[CommandContext, Tx], FixedReply],
) -> Callable[[CommandContext], Awaitable[Step]]:
    async def prepare(call: CommandContext) -> Step:
        return partial(step, call)

    return prepare


def _call_owner(call: CommandContext, tx: Tx) -> FixedReply:
    """Answers 叫本人, whose item was opened when the line was heard."""
    chat, now = chats.state_of(tx, call.key, call.now), call.now
    code = "judge.commands.cannot_call" if chat.is_owner_away(now) else "judge.commands.will_call"
    return FixedReply(say(chat.settings.language or "zh", code))


def _switch(call: CommandContext, tx: Tx, *, paused: bool) -> FixedReply:
    chats.set_switch(tx, paused=paused)
    code = "judge.commands.owner.all_paused" if paused else "judge.commands.owner.all_resumed"
    return call.reply(tx, phrase(code))


async def ask_patiently(call: CommandContext, request: Request[AnswerT]) -> AnswerT:
    """Asks until the service answers: its restart must not swallow 忘记我 or 确认."""
    while True:
        try:
            return await call.parts.bus.ask(request, timeout_s=10)
        except Outage:
            if call.parts.clock.now() - call.heard_at > _PATIENCE:
                raise
        await asyncio.sleep(0.5)


async def _ask_memory(call: CommandContext, *, as_owner: bool) -> Step:
    account, *also = (as_owner and call.accounts) or [call.key[0]]
    request = MemoryCommand(
        account=account,
        also=tuple(also),
        text=call.line.text,
        person=None if as_owner else call.line.sender,
    )
    answer = await ask_patiently(call, request)
    asked = PERSONAL_COMMAND.fullmatch(call.line.text)

    def step(tx: Tx) -> FixedReply:
        if asked and asked["forget"]:
            summary_store.start_afresh(tx, call.key, call.line.id)
        return FixedReply(answer.text, dict(answer.people))

    return step


_ANYONE = Place.GROUP | Place.PRIVATE
COMMANDS: dict[str, Command] = {
    HUSH: Command(_ANYONE, whole_line(rf"(?:你先?)?闭嘴{END}"), None, "闭嘴（安静一会儿）、叫本人"),
    "call_owner": Command(_ANYONE, CALL_OWNER, _at_once(_call_owner)),
    "my_memories": Command(
        Place.PRIVATE,
        partial(is_memory_command, in_owner_chat=False),
        partial(_ask_memory, as_owner=False),
        "你记得我什么、忘记我",
    ),
    "memories": Command(
        Place.OWNER_CHAT,
        partial(is_memory_command, in_owner_chat=True),
        partial(_ask_memory, as_owner=True),
        "记忆",
    ),
    "pause": Command(
        Place.OWNER_CHAT,
        whole_line(f"(?:暂停|pause){END}"),
        _at_once(partial(_switch, paused=True)),
    ),
    "resume": Command(
        Place.OWNER_CHAT,
        whole_line(f"(?:恢复|resume){END}"),
        _at_once(partial(_switch, paused=False)),
    ),
}
