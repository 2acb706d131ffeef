"""Commands from chats: anyone's about themselves, and the owner's about every memory."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Row

from yanshi_contracts.memory.memories import MAX_MEMORY_CHARS, MemoryChange
from yanshi_contracts.memory.recall import (
    OWNER_COMMAND,
    PERSONAL_COMMAND,
    CommandAnswer,
    MemoryCommand,
)
from yanshi_memory.items import erasure_store
from yanshi_memory.items.times import from_ms
from yanshi_memory.memories import store as memories
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.text.incoming import cut

MAX_LISTED = 10
MAX_QUOTED_CHARS = 100

USAGE = "用法：记忆 [关键词]、改记忆 编号 新内容、记忆来源/公开记忆/私密记忆/删记忆 编号"
NOTHING = "我这里还没有关于你的记忆。"
HOW_TO_FORGET = "想让我全部忘掉，就发「忘记我」。"
FORGOTTEN = "好，关于你的记忆都删了，你说过的话我也不会再想起。聊天记录本身还在，只有本人能删。"


def carry_out(tx: Tx, command: MemoryCommand, now: datetime, withdraw: Withdraw) -> CommandAnswer:
    text = command.text.strip()
    if command.person is not None:
        asked = PERSONAL_COMMAND.fullmatch(text)
        if asked and asked["forget"]:
            withdraw(tx, [erasure_store.forgetting(command.account, command.person, now)])
            return CommandAnswer(text=FORGOTTEN)
        return _show_own(tx, command.account, command.person)
    if (asked := OWNER_COMMAND.fullmatch(text)) is None:
        return CommandAnswer(text=USAGE)
    try:
        return _for_owner(
            tx, (command.account, *command.also), asked["verb"], asked["rest"] or "", now, withdraw
        )
    except NotFound:
        return CommandAnswer(text=f"没有这个编号的记忆。{USAGE}")
    except ValidationError:
        return CommandAnswer(text=f"新内容要在 1 到 {MAX_MEMORY_CHARS} 字之间。{USAGE}")
    except BadInput:
        return CommandAnswer(text="这条记忆已经不再使用，只能删除。")


def _show_own(tx: Tx, account: str, person: str) -> CommandAnswer:
    rows = memories.shown_to(tx, account, person)
    if not rows:
        return CommandAnswer(text=NOTHING)
    lines = _listed([f"· {memories.wording(row)}" for row in rows])
    return _answer(["我记得：", *lines, HOW_TO_FORGET], rows)


def _for_owner(
    tx: Tx, accounts: Sequence[str], verb: str, rest: str, now: datetime, withdraw: Withdraw
) -> CommandAnswer:
    if verb == "记忆":
        found = (row for a in accounts for row in memories.latest(tx, a, rest, MAX_LISTED + 1))
        rows = sorted(found, key=lambda row: -row.seq)[: MAX_LISTED + 1]
        lines = _listed([_for_owner_list(row) for row in rows])
        return _answer([*(lines or ["没有找到记忆。"]), USAGE], rows)
    id, text = [*rest.split(maxsplit=1), "", ""][:2]
    account = next((a for a in accounts if tx.row(memories.of_account(a, id=id))), accounts[0])
    row = memories.find(tx, account, id)
    if verb == "记忆来源":
        [memory] = memories.with_sources(tx, [row])
        quotes = [
            f"{s.at.astimezone(now.tzinfo):%m-%d %H:%M} {s.sender_name}："
            + cut(s.text, MAX_QUOTED_CHARS)
            for s in memory.sources[:MAX_LISTED]
        ]
        return _answer([_for_owner_list(row), *quotes], [row])
    if verb == "删记忆":
        withdraw(tx, erasure_store.deleting(tx, account, id, now))
        return CommandAnswer(text=f"已删除 {id}。")
    change = (
        MemoryChange(text=text) if verb == "改记忆" else MemoryChange(public=verb == "公开记忆")
    )
    row = memories.find(tx, account, memories.edit(tx, account, id, change, now))
    return _answer([f"已保存 {_for_owner_list(row)}"], [row])


def _for_owner_list(row: Row[Any]) -> str:
    return f"{row.id} {memories.wording(row)}{'（公开）' if row.public else ''}"


def _listed(lines: list[str]) -> list[str]:
    return lines[:MAX_LISTED] + ["……还有更早的。"] * (len(lines) > MAX_LISTED)


def _answer(lines: list[str], rows: Sequence[Row[Any]]) -> CommandAnswer:
    people = together(*(dict.fromkeys(row.people, from_ms(row.heard_ms)) for row in rows))
    return CommandAnswer(text="\n".join(lines), people=people)
