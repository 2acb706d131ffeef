"""A group's small things: the nudge's switch, the welcome, and 帮助."""

from yanshi_contracts.ingest.messages import Joined, Kind
from yanshi_contracts.judge.chats import ChatChange
from yanshi_judge.chats import store as chats
from yanshi_judge.commands import CommandContext, FixedReply, Place, Step, command
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.database.transaction import Tx


@command(
    "(?:(?P<on>启用|开启|打开)|禁用|停用|关闭|取消)偷偷赚大钱",
    help="启用偷偷赚大钱、禁用偷偷赚大钱",
    places=Place.GROUP,
)
async def switch_nudge(call: CommandContext) -> Step:
    def step(tx: Tx) -> FixedReply:
        is_on = bool(call.found["on"])
        call.parts.chat_editor.change(tx, call.key, ChatChange(nudge=is_on))
        if is_on:
            return FixedReply("已启用。上班时间要是两个小时没人说话，我就来问问。")
        return FixedReply("已禁用。你们安心赚，我不问了。")

    return step


@command(".*", places=Place.GROUP, kind=Kind.JOIN)
async def welcome(call: CommandContext) -> Step:
    def step(tx: Tx) -> FixedReply | None:
        words = chats.settings_of(tx, [call.key])[call.key].welcome
        joined = call.line.joined or Joined()
        name = as_data("、".join(joined.names)[:MAX_NAME_CHARS]) or "新朋友"
        is_wanted = words and not joined.includes_me
        return FixedReply(words.replace("{name}", name)) if is_wanted else None

    return step


@command("#?(?:帮助|菜单|help)", places=Place.GROUP | Place.PRIVATE | Place.OWNER_CHAT)
async def show_help(call: CommandContext) -> str:
    return "\n".join(["可以对我说：", *call.helps])
