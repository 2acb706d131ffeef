"""What the owner can do, from their own chat, to any chat by its name."""

from collections.abc import Callable
from functools import partial

from yanshi_contracts.ingest.lookups import FindChats
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, Mode
from yanshi_judge.chats import store as chats
from yanshi_judge.chats import usage_store
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.commands import CommandContext, FixedReply, ModelReply, Place, Step, command
from yanshi_judge.commands.built_in.digest import brief
from yanshi_judge.verdicts.guards import Guard
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.database.transaction import Tx

_MODES = {
    Mode.OFF: "关闭",
    Mode.LISTEN: "旁听",
    Mode.SHADOW: "影子",
    Mode.APPROVE: "审批",
    Mode.LIVE: "上线",
}
_PAUSES = {
    Guard.PAUSED: "全部暂停中",
    Guard.CHAT_PAUSED: "已暂停",
    Guard.HUSHED: "有人让它闭嘴，暂时安静",
    Guard.OWNER_ACTIVE: "你刚在那里说过话，暂时让位",
}
_MAX_KEYWORDS = 100
_CHAT = " (?P<chat>.{1,200})"
_ANY_MODE = "|".join([*_MODES, *_MODES.values()])

_owners = partial(command, places=Place.OWNER_CHAT)
Act = Callable[[Tx, ChatKey, str], FixedReply | ModelReply | None]
"""What a command does, given a chat and its name."""


@_owners(f"(?:暂停|pause){_CHAT}", help="暂停 聊天名、恢复 聊天名（不带名字就是全部）")
async def pause(call: CommandContext) -> Step:
    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        chats.pause(tx, key, Guard.CHAT_PAUSED, chats.FOR_EVER)
        return FixedReply(f"{name}已暂停。")

    return await _in_named_chat(call, act)


@_owners(f"(?:恢复|resume){_CHAT}")
async def resume(call: CommandContext) -> Step:
    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        chats.resume(tx, key)
        is_stopped = chats.state_of(tx, key, call.now).pause is not None
        caveat = "但现在全部暂停着，回「恢复」才会说话。" if is_stopped else ""
        return FixedReply(f"{name}已恢复。{caveat}")

    return await _in_named_chat(call, act)


@_owners(
    f"(?:模式|mode){_CHAT} (?P<mode>{_ANY_MODE})", help=f"模式 聊天名 {'/'.join(_MODES.values())}"
)
async def set_mode(call: CommandContext) -> Step:
    asked = call.found["mode"].lower()
    mode = next(mode for mode, word in _MODES.items() if asked in (mode, word))

    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        call.parts.chat_editor.change(tx, key, ChatChange(mode=mode))
        settings = chats.settings_of(tx, [key])[key]
        is_mute = settings.may_draft and not settings.persona
        caveat = "它还没有人设，不会说话。" if is_mute else ""
        return FixedReply(f"{name}的模式改成了{_MODES[mode]}。{caveat}")

    return await _in_named_chat(call, act)


@_owners(f"(?:状态|status)(?:{_CHAT})?", help="状态 [聊天名]")
async def status(call: CommandContext) -> Step:
    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        chat = chats.state_of(tx, key, call.now)
        own = chat.settings
        facts = (
            f"{'默认' if key[1] == ACCOUNT_DEFAULTS else ''}模式：{_MODES[own.mode]}",
            f"人设：{own.persona or '没有'}",
            f"群命令：{'开' if own.commands else '关'}",
            f"关注：{'、'.join(own.keywords[:20]) or '没有'}",
            _spending(call, tx, key),
        )
        state = _PAUSES[chat.pause] if chat.pause else "没有暂停"
        return FixedReply("\n".join([f"{name}：{state}", *facts]))

    return await _in_named_chat(call, act)


@_owners(f"(?:(?:今日|今天)?(?:花费|费用|用量)|cost)(?:{_CHAT})?", help="今日花费 [聊天名]")
async def cost(call: CommandContext) -> Step:
    return await _in_named_chat(
        call, lambda tx, key, name: FixedReply(name + _spending(call, tx, key))
    )


@_owners(f"(?:摘要|digest){_CHAT}", help="摘要 聊天名")
async def digest(call: CommandContext) -> Step:
    return await _in_named_chat(call, lambda tx, key, _: brief(call.parts, key, tx, call))


@_owners(
    rf"(?:(?P<off>取消关注|unwatch)|关注|watch)(?:{_CHAT})? (?P<word>\S{{1,50}})",
    help="关注 [聊天名] 关键词、取消关注 [聊天名] 关键词",
)
async def watch(call: CommandContext) -> Step:
    word = call.found["word"]

    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        chats.lock_chats(tx, [key])
        before = chats.own_settings(tx, key).get("keywords", [])
        others = [each for each in before if each.lower() != word.lower()]
        if call.found["off"] and others == before:
            return FixedReply(f"{name}没有单独关注「{word}」。")
        if len(others) >= _MAX_KEYWORDS:
            return FixedReply(f"没有加上：最多关注 {_MAX_KEYWORDS} 个词。")
        words = others if call.found["off"] else [*others, word]
        call.parts.chat_editor.change(tx, key, ChatChange(keywords=tuple(words)))
        if call.found["off"]:
            return FixedReply(f"{name}不再关注「{word}」。")
        return FixedReply(f"好，{name}里有人提到「{word}」就告诉你。")

    return await _in_named_chat(call, act)


async def _in_named_chat(call: CommandContext, act: Act) -> Step:
    """Acts on the named chat, or with no name on each account's defaults. It never guesses."""
    name, accounts = call.found["chat"], tuple(call.accounts)
    if name is None:

        def everywhere(tx: Tx) -> FixedReply:
            done = [act(tx, (each, ACCOUNT_DEFAULTS), f"账号 {each} ") for each in accounts]
            return FixedReply("\n".join(each.text for each in done if isinstance(each, FixedReply)))

        return everywhere
    through, _, rest = name.partition("/")
    if through in accounts and rest:
        accounts, name = (through,), rest
    found = (await call.parts.bus.ask(FindChats(accounts=accounts, name=name), timeout_s=10)).items
    if not found:
        return lambda _: FixedReply(f"没找到叫「{name}」的聊天。可以用它的 id。")
    called = [f"「{as_data((c.remark or c.name or c.id)[:MAX_NAME_CHARS])}」" for c in found]
    people = dict.fromkeys((each.id for each in found), call.heard_at)
    if len(found) > 1:
        choices = (f"{label}{c.account}/{c.id}" for label, c in zip(called, found, strict=True))
        text = "\n".join(["是哪一个？请用全名，或者后面的 id：", *choices])
        return lambda _: FixedReply(text, people)

    def step(tx: Tx) -> FixedReply | ModelReply | None:
        done = act(tx, (found[0].account, found[0].id), called[0])
        return FixedReply(done.text, people) if isinstance(done, FixedReply) else done

    return step


def _spending(call: CommandContext, tx: Tx, key: ChatKey) -> str:
    account, chat = key
    today = usage_store.day_of(call.parts.settings, account, call.now)
    spent = usage_store.on_day(tx, account, today, None if chat == ACCOUNT_DEFAULTS else chat)
    tokens = sum(each.prompt_tokens + each.completion_tokens for each in spent)
    money = sum(each.cost for each in spent)
    price = f"，花费 {money:.4f}" if money else ""
    if tokens and not money:
        price = "（没设单价，算不出钱）"
    return f"今天调用模型 {sum(each.calls for each in spent)} 次，{tokens} tokens{price}"
