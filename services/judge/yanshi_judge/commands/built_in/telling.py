"""告诉 NAME WORDS, and the same in free words. Code picks the chat, or the owner confirms it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.common.base import MAX_ID_CHARS
from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.ingest.lookups import FindChats, FoundChat, FoundName
from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.owner.inbox import OwnersWords
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Snapshot, Task
from yanshi_contracts.memory.recall import Recollection
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.commands import (
    Command,
    CommandContext,
    FixedReply,
    ModelReply,
    Place,
    Step,
    whole_line,
)
from yanshi_judge.commands.built_in.core import ask_patiently
from yanshi_judge.commands.built_in.quoting import attachment_of, quoted_numbers, said_by
from yanshi_judge.inbox import store
from yanshi_judge.inbox.showing import called
from yanshi_judge.messages import store as lines
from yanshi_judge.notices import item_text
from yanshi_judge.notices import store as notices
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots import building
from yanshi_judge.tables import InboxItemRow
from yanshi_judge.verdicts.unprompted import guard_against_model
from yanshi_prompts.transcript import as_data
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput

_PRONOUNS = frozenset(("她", "他", "ta", "他们", "她们", "对方", "her", "him", "them"))
_WORDS_IN_A_NAME = 4
_SEPARATOR = re.compile(r"[\s:：,，]+")
_CONTEXT_LINES = 10


@dataclass(frozen=True)
class _Reading:
    """One way to split a line into a name and words, and the chats that the name fits."""

    name: str
    text: str
    chats: Sequence[FoundChat]

    @property
    def exact(self) -> list[FoundChat]:
        """The chats with this very id or remark. A stranger can take any nickname."""
        if self.name.lower() in _PRONOUNS:
            return []
        return [chat for chat in self.chats if self.name in (chat.id, chat.remark)]


async def _tell(call: CommandContext) -> Step:
    rest = call.found["rest"]
    readings = [
        await _look_up(call, rest[: gap.start()], rest[gap.end() :])
        for gap in list(_SEPARATOR.finditer(rest))[:_WORDS_IN_A_NAME]
        if gap.end() < len(rest)
    ]
    try:
        attachment = await attachment_of(call)
    except BadInput as refusal:
        return call.step(refusal.phrase)
    if not readings:
        if attachment is None:
            return call.step(phrase("judge.commands.telling.how"))
        readings = [await _look_up(call, rest, "")]
    exact = [each for each in readings if each.exact]
    reading = (exact or [each for each in readings if each.chats] or readings)[-1 if exact else 0]
    if len(reading.text) > MAX_REPLY_CHARS:
        return call.step(phrase("judge.commands.inbox.too_long", n=MAX_REPLY_CHARS))
    found = reading.exact or reading.chats
    if len(found) != 1:
        return _no_one_chat(call, reading.name, found)
    words = OwnersWords(
        text=reading.text or None, attachment=attachment, key=f"command:{call.line.id}"[:200]
    )
    if len(exact) == 1:
        return partial(_send, call, found[0], words)
    return partial(_propose, call, found[0], words)


async def _draft(call: CommandContext) -> Step:
    name, wish = call.found["name"].strip(), call.found["wish"]
    reading = await _look_up(call, name, wish)
    found = reading.exact or reading.chats
    if len(found) != 1:
        return _no_one_chat(call, name, found)
    return partial(_brief_the_model, call, found[0], wish)


async def _look_up(call: CommandContext, name: str, text: str) -> _Reading:
    if name.lower() in _PRONOUNS:
        return _Reading(name, text, await _last_told(call))
    accounts = tuple(call.accounts)
    through, _, within = name.partition("/")
    if through in accounts and within:
        accounts, name = (through,), within
    found = await ask_patiently(call, FindChats(accounts=accounts, name=name[:MAX_ID_CHARS]))
    return _Reading(
        name, text, [chat for chat in found.items if (chat.account, chat.id) != call.key]
    )


async def _last_told(call: CommandContext) -> list[FoundChat]:
    """Returns the chats of the quoted notice, or else of the last one."""

    def read(tx: Tx) -> list[InboxItemRow]:
        numbers = quoted_numbers(call, tx) or notices.last_items(tx, call.key, said_by(call))
        return [item for item in store.numbered(tx, numbers[-10:]) if item.people]

    items = await call.parts.database.read(read)
    names = await call.parts.item_views.names(items)
    keys = dict.fromkeys((item.account, item.chat) for item in items)
    found = {key: names.get(key) or FoundName(id=key[1], name="") for key in keys}
    return [
        FoundChat(account=account, id=id, name=each.name, remark=each.remark)
        for (account, id), each in found.items()
    ]


def _no_one_chat(call: CommandContext, name: str, found: Sequence[FoundChat]) -> Step:
    if not found:
        return call.step(phrase("judge.commands.telling.unknown", name=as_data(name[:50])))
    choices = "\n".join(f"{as_data((c.remark or c.name)[:50])} {c.account}/{c.id}" for c in found)
    people = dict.fromkeys((chat.id for chat in found), call.heard_at)
    return lambda tx: call.reply(
        tx, phrase("judge.commands.telling.which", choices=choices), people
    )


def _send(call: CommandContext, chat: FoundChat, words: OwnersWords, tx: Tx) -> FixedReply:
    key = (chat.account, chat.id)
    call.parts.answers.sends.tell(tx, key, words)
    who = called(_name(tx, chat), in_group=is_group(tx, call.parts.settings, *key))
    return call.reply(tx, phrase("judge.commands.telling.sent", who=who), {chat.id: call.heard_at})


def _propose(call: CommandContext, chat: FoundChat, words: OwnersWords, tx: Tx) -> FixedReply:
    key = (chat.account, chat.id)
    number = call.parts.answers.opener.propose(tx, key, words.text, words.attachment, is_quiet=True)
    [item] = store.numbered(tx, [number])
    named = FoundName(id=chat.id, name=_name(tx, chat))
    shown = call.parts.item_views.shown(tx, item, {key: named})
    text = item_text.in_full(shown, call.language(tx))
    if not chat.remark:
        text += "\n" + say(call.language(tx), "judge.commands.telling.no_remark")
    return FixedReply(text, {chat.id: call.heard_at}, item_text.buttons(shown, call.language(tx)))


def _brief_the_model(
    call: CommandContext, chat: FoundChat, wish: str, tx: Tx
) -> FixedReply | ModelReply:
    """Has the reply model word the owner's wish. Its draft is held, and becomes a proposal."""
    settings, now, key = call.parts.settings, call.parts.clock.now(), (chat.account, chat.id)
    if guard := guard_against_model(settings, now, call.key[0], chats.state_of(tx, call.key, now)):
        return call.reply(tx, phrase("judge.commands.telling.no_model", why=guard.summary))
    there, language = chats.state_of(tx, key, now), call.language(tx)
    rows = []
    if there.settings.mode is not Mode.OFF and not personas.is_coach(tx, there.settings.persona):
        latest = lines.around(tx, key, (), after=there.cut_at, context=_CONTEXT_LINES)
        rows = building.readable(latest, there.settings.blocked)
    in_group = is_group(tx, settings, *key)
    task = Task.because(
        phrase("judge.commands.telling.cause"),
        instruction=say(
            language, "judge.commands.telling.instruction", wish=wish[:MAX_REPLY_CHARS]
        ),
        proposed_for=key,
    )
    # The owner's yes takes the place of the check.
    held = {"mode": Mode.APPROVE, "tools": (), "check": False}
    snapshot = Snapshot(
        at=now,
        timezone=settings.accounts[chat.account].timezone,
        endpoint=settings.accounts[chat.account].endpoint,
        in_group=in_group,
        settings=ChatSettings().model_copy(update=held),
        persona=Persona(
            name="wording", version=0, prompt=say(language, "judge.commands.telling.persona")
        ),
        language=language,
        context=tuple(building.as_line(row, 300) for row in rows),
        window=(),
        recalled=Recollection(),
        task=task,
    )
    people = building.people_in(chat.id, rows, in_group=in_group)
    return ModelReply(snapshot, {chat.id: call.heard_at} | people)


def _name(tx: Tx, chat: FoundChat) -> str:
    named = chat.remark or (chat.name if chat.name != chat.id else "")
    return named or lines.last_name_of(tx, (chat.account, chat.id))


COMMANDS: dict[str, Command] = {
    "draft_for": Command(
        Place.OWNER_CHAT,
        whole_line(
            r"(?:帮我|替我|你)?[跟和给](?![我你])\s?(?P<name>[^\s说,，]{1,20})\s?说(?![的了过])(?:一[下声])?+"
            r"[\s:：,，]*+(?P<wish>\S.*)"
        ),
        _draft,
    ),
    "draft_for_them": Command(
        Place.OWNER_CHAT,
        whole_line(
            r"(?:帮我|替我|你)?(?:告诉|转告|回复?)(?P<name>[她他]们?+)[,，]?+(?P<wish>[^\s:：].*)"
        ),
        _draft,
    ),
    "tell": Command(
        Place.OWNER_CHAT,
        whole_line(
            r"(?:(?:告诉|转告)\s*+(?!我)|(?:回复?|tell)\s++(?!me\b)"
            r"|回复(?=[^\s我]{1,20}\s)|回(?=[她他]们?\s))(?P<rest>\S.*)"
        ),
        _tell,
        "告诉 名字 你的话、跟她说……（先给你看草稿）",
    ),
}
