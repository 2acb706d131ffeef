"""The commands that are always on: hush, pause, drafts, confirmations and memories."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from yanshi_contracts.common.base import Request
from yanshi_contracts.judge.approvals import Decision
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS
from yanshi_contracts.memory.recall import (
    PERSONAL_COMMAND,
    CommandAnswer,
    MemoryCommand,
    is_memory_command,
)
from yanshi_contracts.responder.tools import DecideAction
from yanshi_judge.chats import store as chats
from yanshi_judge.commands import Command, CommandContext, FixedReply, Place, Step, whole_line
from yanshi_judge.snapshots import summary_store
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, Outage

HUSH = "hush"
"""This command has no turn, since it must also stop the turn that is under way."""

_PATIENCE = timedelta(seconds=15)
"""The chat's next line waits meanwhile, and may be 暂停."""
_END = r"[\s!！。.~～吧啊呀]*"
CALL_OWNER = whole_line(rf"叫本人(?:出?来)?{_END}")
_NUMBER = r"\s*#?(?P<number>[0-9]{1,9})"


def _at_once(
    step: Callable[[CommandContext, Tx], FixedReply],
) -> Callable[[CommandContext], Awaitable[Step]]:
    async def prepare(call: CommandContext) -> Step:
        return partial(step, call)

    return prepare


def _call_owner(call: CommandContext, tx: Tx) -> FixedReply:
    """The owner was told when the line was heard."""
    return FixedReply("好，我去叫本人，不一定马上能看到。")


def _switch(call: CommandContext, tx: Tx, *, paused: bool) -> FixedReply:
    chats.set_switch(tx, paused=paused)
    return FixedReply("已全部暂停。回「恢复」继续。" if paused else "已恢复。")


def _decide(call: CommandContext, tx: Tx, *, send: bool) -> FixedReply:
    number, text = call.found["number"], call.found.groupdict().get("text")
    if number is None:
        waiting = [row.seq for row in call.parts.drafts.lately(tx, call.accounts, call.heard_at)]
        if len(waiting) != 1:
            listed = "、".join(map(str, waiting))
            return FixedReply(
                f"是哪一条？请带上编号：{listed}。" if waiting else "现在没有等你看的草稿。"
            )
        number = waiting[0]
    if len(text or "") > MAX_REPLY_CHARS:
        return FixedReply(f"没有发：一条最多 {MAX_REPLY_CHARS} 字。")
    try:
        call.parts.drafts.decide(
            tx, call.accounts, int(number), Decision(send=send, text=text), call.heard_at
        )
    except BadInput:
        return FixedReply(
            f"草稿 {number} 没有动：它不存在、处理过或过期了，或者那个聊天现在不能发言。"
        )
    return FixedReply(f"草稿 {number} 已交去发送。" if send else f"草稿 {number} 已作废。")


async def _ask_patiently(call: CommandContext, request: Request[CommandAnswer]) -> CommandAnswer:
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
    answer = await _ask_patiently(call, request)
    asked = PERSONAL_COMMAND.fullmatch(call.line.text)

    def step(tx: Tx) -> FixedReply:
        if asked and asked["forget"]:
            summary_store.start_afresh(tx, call.key, call.line.id)
        return FixedReply(answer.text, dict(answer.people))

    return step


async def _decide_action(call: CommandContext) -> Step:
    accounts, number = tuple(call.accounts), call.found["number"]
    word = DecideAction(accounts=accounts, number=number, confirm=bool(call.found["yes"]))
    answer = await _ask_patiently(call, word)
    return lambda _: FixedReply(answer.text)


_ANYONE = Place.GROUP | Place.PRIVATE
COMMANDS: dict[str, Command] = {
    HUSH: Command(
        _ANYONE, whole_line(rf"(?:你先?)?闭嘴{_END}"), None, "闭嘴（安静一会儿）、叫本人"
    ),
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
        whole_line(f"(?:暂停|pause){_END}"),
        _at_once(partial(_switch, paused=True)),
    ),
    "resume": Command(
        Place.OWNER_CHAT,
        whole_line(f"(?:恢复|resume){_END}"),
        _at_once(partial(_switch, paused=False)),
    ),
    "approve": Command(
        Place.OWNER_CHAT,
        whole_line(f"(?:发送?|send)(?:{_NUMBER})?{_END}"),
        _at_once(partial(_decide, send=True)),
        "发 编号、改 编号 新的话、不发 编号（草稿）",
    ),
    "edit": Command(
        Place.OWNER_CHAT,
        whole_line(rf"(?:改|edit)(?:{_NUMBER}(?=[\s:：]|$))?+[\s:：]++(?P<text>\S.*)"),
        _at_once(partial(_decide, send=True)),
    ),
    "confirm": Command(
        Place.OWNER_CHAT,
        whole_line(f"(?:(?P<yes>确认|confirm)|拒绝|deny){_NUMBER}{_END}"),
        _decide_action,
        "确认 编号、拒绝 编号（等你确认的操作）",
    ),
    "discard": Command(
        Place.OWNER_CHAT,
        whole_line(f"(?:不发|discard)(?:{_NUMBER})?{_END}"),
        _at_once(partial(_decide, send=False)),
    ),
}
