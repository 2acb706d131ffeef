"""What the owner can do, from their own chat, to any chat by its name."""

from collections.abc import Callable
from functools import partial

from yanshi_contracts.common.words import Phrase, phrase, say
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

_MODES = {mode: say("zh", f"judge.commands.owner.mode.{mode}") for mode in Mode}
_NONE = phrase("judge.commands.owner.none")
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
        return call.reply(tx, phrase("judge.commands.owner.paused", name=name))

    return await _in_named_chat(call, act)


@_owners(f"(?:恢复|resume){_CHAT}")
async def resume(call: CommandContext) -> Step:
    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        chats.resume(tx, key)
        if chats.state_of(tx, key, call.now).pause is not None:
            return call.reply(tx, phrase("judge.commands.owner.resumed_under_pause", name=name))
        return call.reply(tx, phrase("judge.commands.owner.resumed", name=name))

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
        changed = {"name": name, "mode": _mode_name(mode)}
        if settings.may_draft and not settings.persona:
            return call.reply(
                tx, phrase("judge.commands.owner.mode_set_without_persona", **changed)
            )
        return call.reply(tx, phrase("judge.commands.owner.mode_set", **changed))

    return await _in_named_chat(call, act)


@_owners(f"(?:状态|status)(?:{_CHAT})?", help="状态 [聊天名]")
async def status(call: CommandContext) -> Step:
    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        chat = chats.state_of(tx, key, call.now)
        own = chat.settings
        is_defaults = key[1] == ACCOUNT_DEFAULTS
        words = phrase(
            "judge.commands.owner.status",
            name=name,
            pause=phrase(f"judge.commands.owner.pause.{chat.pause or 'none'}"),
            mode_label=phrase(f"judge.commands.owner.mode_of.{'all' if is_defaults else 'one'}"),
            mode=_mode_name(own.mode),
            persona=own.persona or _NONE,
            commands=phrase(f"judge.commands.owner.switch.{'on' if own.commands else 'off'}"),
            keywords=own.keywords[:20] or _NONE,
            spending=_spending(call, tx, key),
        )
        return call.reply(tx, words)

    return await _in_named_chat(call, act)


@_owners(f"(?:(?:今日|今天)?(?:花费|费用|用量)|cost)(?:{_CHAT})?", help="今日花费 [聊天名]")
async def cost(call: CommandContext) -> Step:
    def act(tx: Tx, key: ChatKey, name: str) -> FixedReply:
        spending = _spending(call, tx, key)
        return call.reply(tx, phrase("judge.commands.owner.cost", name=name, spending=spending))

    return await _in_named_chat(call, act)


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
            return call.reply(tx, phrase("judge.commands.owner.not_watched", name=name, word=word))
        if len(others) >= _MAX_KEYWORDS:
            return call.reply(tx, phrase("judge.commands.owner.too_many_words", n=_MAX_KEYWORDS))
        words = others if call.found["off"] else [*others, word]
        call.parts.chat_editor.change(tx, key, ChatChange(keywords=tuple(words)))
        if call.found["off"]:
            return call.reply(tx, phrase("judge.commands.owner.unwatched", name=name, word=word))
        return call.reply(tx, phrase("judge.commands.owner.watched", name=name, word=word))

    return await _in_named_chat(call, act)


async def _in_named_chat(call: CommandContext, act: Act) -> Step:
    """Acts on the named chat, or with no name on each account's defaults. It never guesses."""
    name, accounts = call.found["chat"], tuple(call.accounts)
    if name is None:

        def everywhere(tx: Tx) -> FixedReply:
            done = []
            for account in accounts:
                called = say(call.language(tx), "judge.commands.owner.account", name=account)
                done.append(act(tx, (account, ACCOUNT_DEFAULTS), called))
            return FixedReply("\n".join(each.text for each in done if isinstance(each, FixedReply)))

        return everywhere
    through, _, rest = name.partition("/")
    if through in accounts and rest:
        accounts, name = (through,), rest
    found = (await call.parts.bus.ask(FindChats(accounts=accounts, name=name), timeout_s=10)).items
    if not found:
        return call.step(phrase("judge.commands.owner.no_chat", name=name))
    called = [f"「{as_data((c.remark or c.name or c.id)[:MAX_NAME_CHARS])}」" for c in found]
    people = dict.fromkeys((each.id for each in found), call.heard_at)
    if len(found) > 1:
        choices = (f"{label}{c.account}/{c.id}" for label, c in zip(called, found, strict=True))
        question = phrase("judge.commands.owner.which_chat", choices="\n".join(choices))
        return lambda tx: call.reply(tx, question, people)

    def step(tx: Tx) -> FixedReply | ModelReply | None:
        done = act(tx, (found[0].account, found[0].id), called[0])
        return FixedReply(done.text, people) if isinstance(done, FixedReply) else done

    return step


def _spending(call: CommandContext, tx: Tx, key: ChatKey) -> Phrase:
    account, chat = key
    today = usage_store.day_of(call.parts.settings, account, call.now)
    spent = usage_store.on_day(tx, account, today, None if chat == ACCOUNT_DEFAULTS else chat)
    tokens = sum(each.prompt_tokens + each.completion_tokens for each in spent)
    money = sum(each.cost for each in spent)
    spending = {"calls": sum(each.calls for each in spent), "tokens": tokens}
    if money:
        return phrase("judge.commands.owner.spent.priced", money=f"{money:.4f}", **spending)
    if tokens:
        return phrase("judge.commands.owner.spent.unpriced", **spending)
    return phrase("judge.commands.owner.spent.nothing", **spending)


def _mode_name(mode: Mode) -> Phrase:
    return phrase(f"judge.commands.owner.mode.{mode}")
