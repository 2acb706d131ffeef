"""What the twin answers when the owner has told it something: who will hear, and until when."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from yanshi_contracts.judge.about import CIRCLE, EVERYONE, Statement
from yanshi_judge.about.hearers import Hearers
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data, weekday_name
from yanshi_runtime.text.incoming import cut

_QUESTION = "可以告诉谁？回「所有人」「家人」「朋友」「同事」，或者「只告诉 名字」。"
_LISTED = 20
_LISTED_CHARS = 50


def receipt(statement: Statement, hearers: Hearers, now: datetime) -> str:
    """Returns the answer to a statement. `now` is local."""
    kept = f"记下了（第 {statement.name} 条）：{as_data(statement.text)}"
    end = _end(statement, now)
    if hearers.is_undecided:
        unclear = as_data(hearers.unclear[:MAX_NAME_CHARS])
        doubt = f"没认出「{unclear}」是哪个圈子或聊天，" if unclear else ""
        return f"{kept}\n{end}。{doubt}现在先不告诉任何人。{_QUESTION}"
    return f"{kept}\n{_who(hearers)}，{end}。不想要了就回「删近况 {statement.name}」。"


def listing(statements: Sequence[Statement], owner_chat: str, now: datetime) -> str:
    if not statements:
        return "你还没交代过什么。比如：「近况 在上海出差 到周五」「记住：我在杭州做支付」。"
    lines = []
    for each in statements[-_LISTED:]:
        text = as_data(cut(each.text, _LISTED_CHARS))
        lines.append(f"{each.name}. {text}（{_audience(each, owner_chat)}，{_end(each, now)}）")
    if len(statements) > _LISTED:
        lines.append(f"更早的 {len(statements) - _LISTED} 条在控制台的「关于我」里。")
    return "\n".join(lines)


def _who(hearers: Hearers) -> str:
    if hearers.everyone:
        return "所有人都可以知道"
    circles = [
        f"{name}（{size} 个聊天）"
        if size
        else f"{name}（这个圈子还是空的，去控制台的「谁是谁」里加）"
        for name, size in hearers.circles.items()
    ]
    chats = [f"「{as_data((c.remark or c.name or c.id)[:MAX_NAME_CHARS])}」" for c in hearers.chats]
    return f"只告诉{'、'.join([*circles, *chats])}" if circles or chats else "谁都不告诉"


def _audience(statement: Statement, owner_chat: str) -> str:
    if statement.chats == (owner_chat,):
        return "保密"
    if EVERYONE in statement.chats:
        return "所有人"
    named = [each.removeprefix(CIRCLE) for each in statement.chats if each.startswith(CIRCLE)]
    if others := len(statement.chats) - len(named):
        named.append(f"{others} 个聊天")
    return "、".join(named) or "还没告诉谁"


def _end(statement: Statement, now: datetime) -> str:
    if statement.until is None:
        return "一直有效"
    last = statement.until.astimezone(now.tzinfo) - timedelta(seconds=1)
    year = "" if last.year == now.year else f"{last.year}年"
    weekday = weekday_name("zh", last).replace("星期", "周")
    return f"到 {year}{last.month}月{last.day}日（{weekday}）为止"
