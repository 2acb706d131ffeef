"""我错过了什么: a chat's latest talk, for the reply model to sum up. It passes the gate."""

from datetime import timedelta
from functools import partial

from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Snapshot, Task
from yanshi_contracts.memory.recall import Recollection
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.commands import (
    CommandContext,
    CommandParts,
    FixedReply,
    ModelReply,
    Place,
    Step,
    command,
)
from yanshi_judge.messages import store as lines
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots import building
from yanshi_runtime.database.transaction import Tx

_SPAN = timedelta(days=1)
_FEWEST_LINES = 5
_MOST_LINES = 1000
_LINE_CHARS = 300
_TASK = Task.because(
    phrase("judge.commands.digest"),
    instruction="有人没跟上上面的聊天。请写一份摘要：聊了哪几件事，谁说了什么要紧的，"
    "哪些还没下文。最多三行，一行一件事，用自己的话转述，不要编，也不要回答聊天里的问题。"
    "如果更早的消息已省略，就说明这只是最近的一部分。",
)
_SECRETARY = Persona(name="digest", version=0, prompt="你替主人整理聊天记录，写得简短、准确。")


@command(
    "#?(?:我错过了(?:什么|啥)|群聊(?:摘要|总结)|总结一下|whatdidimiss)",
    help="我错过了什么",
    places=Place.GROUP,
)
async def missed(call: CommandContext) -> Step:
    return partial(brief, call.parts, call.key, call=call)


def brief(
    parts: CommandParts, key: ChatKey, tx: Tx, call: CommandContext | None = None
) -> FixedReply | ModelReply | None:
    """Prepares a digest of the last day, or of what came after the asker last spoke."""
    now, in_group = parts.clock.now(), is_group(tx, parts.settings, *key)
    chat = chats.state_of(tx, key, now)
    settings, is_elsewhere = chat.settings, call is not None and call.key != key
    if settings.mode is Mode.OFF:
        return FixedReply("那个聊天是关闭的，不会给任何模型看。先把模式设成「旁听」。")
    # In private, a cut may be where someone asked to be forgotten.
    after = 0 if in_group else chat.cut_at
    stored = lines.around(tx, key, (), after=after, context=_MOST_LINES)
    rows = [row for row in building.readable(stored, settings.blocked) if row.at > now - _SPAN]
    if call is not None:
        rows = [row for row in rows if row.id != call.line.id]
        theirs = [
            n for n, row in enumerate(rows[:-_FEWEST_LINES]) if row.sender == call.line.sender
        ]
        rows = rows[theirs[-1] + 1 :] if theirs else rows
    if sum(bool(row.sender) for row in rows) < (1 if is_elsewhere else _FEWEST_LINES):
        return FixedReply("最近一天没聊几句，什么都没错过。") if call else None

    room, first = settings.context_tokens, len(rows)
    while first and (room := room - building.tokens_of(rows[first - 1], _LINE_CHARS)) >= 0:
        first -= 1
    own = {"mode": Mode.LIVE, "label": "", "extra_prompt": ""} if is_elsewhere else {}
    persona = _SECRETARY if is_elsewhere else personas.named(tx, settings.persona or "")
    snapshot = Snapshot(
        at=now,
        timezone=parts.settings.accounts[key[0]].timezone,
        endpoint=parts.settings.accounts[key[0]].endpoint,
        in_group=in_group,
        settings=settings.model_copy(update=own | {"tools": ()}),
        # The owner's habit of short lines would cut a digest short.
        persona=persona and persona.model_copy(update={"habits": None}),
        language=settings.language or "zh",
        is_cut=bool(first) or (len(stored) == _MOST_LINES and rows[0] == stored[0]),
        context=tuple(building.as_line(row, _LINE_CHARS) for row in rows[first:]),
        window=(),
        recalled=Recollection(),
        task=_TASK,
    )
    return ModelReply(snapshot, building.people_in(key[1], rows[first:], in_group=in_group))
