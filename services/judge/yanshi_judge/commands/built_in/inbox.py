"""The owner's commands on the inbox's items: list, show, answer, send, confirm and dismiss."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.owner.inbox import InboxItem, ItemAnswer, ItemCause, ItemKind
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS
from yanshi_contracts.responder.tools import DecideAction
from yanshi_judge.chats import presence_store
from yanshi_judge.chats import store as chats
from yanshi_judge.commands import Command, CommandContext, FixedReply, Place, Step, whole_line
from yanshi_judge.commands.built_in.core import END, ask_patiently
from yanshi_judge.commands.built_in.quoting import (
    attachment_of,
    quoted_numbers,
    quotes_other_than,
    said_by,
)
from yanshi_judge.inbox import draft_store, store
from yanshi_judge.inbox.showing import called
from yanshi_judge.notices import item_text
from yanshi_judge.tables import InboxItemRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput

QUOTED_ANSWER = "quoted_answer"
"""The command for a line that quotes a notice, and is no other command."""
ALSO_ANSWERS = frozenset(("away", "back", "about.answer_audience"))
"""Commands such as 不在, which are the owner's answer where they quote a notice."""

_NUMBER = r"\s*#?(?P<number>[0-9]{1,9})"
_WORDS = r"[\s:：,，]++(?P<text>\S.*)"
_COUNTED_UP_TO = 100
_LESSER = [kind for kind in ItemKind if kind is not ItemKind.URGENT]
_CONFIRMED_WITHIN = timedelta(minutes=10)


async def _list_open(call: CommandContext) -> Step:
    def newest(tx: Tx) -> list[InboxItemRow]:
        urgent = store.newest_open(tx, call.accounts, [ItemKind.URGENT], item_text.MAX_LISTED)
        lesser = store.newest_open(tx, call.accounts, _LESSER, item_text.MAX_LISTED - len(urgent))
        return [*reversed(urgent), *reversed(lesser)]

    views = call.parts.item_views
    names = await views.names(await call.parts.database.read(newest))

    def step(tx: Tx) -> FixedReply:
        items, count = newest(tx), store.count_open(tx, call.accounts, up_to=_COUNTED_UP_TO)
        if not items:
            return call.reply(tx, phrase("judge.commands.inbox.empty"))
        shown = [views.for_owners_chat(tx, item, names) for item in items]
        heading = phrase("judge.commands.inbox.open", n=count if count < _COUNTED_UP_TO else "99+")
        text = item_text.as_list(shown, heading, call.language(tx), has_more=count > len(items))
        return FixedReply(text, dict.fromkeys(views.people_in(tx, items, shown), call.heard_at))

    return step


async def _show(call: CommandContext) -> Step:
    number, views = int(call.found["number"]), call.parts.item_views
    found = await call.parts.database.read(lambda tx: store.find(tx, call.accounts, number))
    names = await views.names([found] if found else [])

    def step(tx: Tx) -> FixedReply:
        if (item := store.find(tx, call.accounts, number)) is None:
            return call.reply(tx, phrase("judge.inbox.error.unknown", number=number))
        shown = views.for_owners_chat(tx, item, names)
        people = dict.fromkeys(views.people_in(tx, [item], [shown]), call.heard_at)
        return FixedReply(item_text.in_full(shown, call.language(tx)), people)

    return step


async def _answer_in_words(call: CommandContext, *, drafts_only: bool = False) -> Step:
    given = call.found.groupdict() if call.found else {"text": call.line.text}
    text = given.get("text")
    if len(text or "") > MAX_REPLY_CHARS:
        return call.step(phrase("judge.commands.inbox.too_long", n=MAX_REPLY_CHARS))
    try:
        attachment = await attachment_of(call)
    except BadInput as refusal:
        return call.step(refusal.phrase)
    if not (text or attachment):
        return call.step(phrase("judge.commands.inbox.no_words"))
    answer = ItemAnswer(text=text, attachment=attachment)
    return await _answer(call, answer, (ItemCause.DRAFTED,) if drafts_only else ())


async def _confirm(call: CommandContext) -> Step:
    is_yes = bool(call.found["yes"])
    if doubt := await call.parts.database.read(partial(_quote_against_number, call)):
        return call.step(doubt)
    if given := call.found["number"]:
        number = int(given)
        item = await call.parts.database.read(lambda tx: store.find(tx, call.accounts, number))
        if item is None or item.kind != ItemKind.CONFIRMATION:
            # Its item may be on its way, or the call has waited since before there was an inbox.
            word = DecideAction(accounts=tuple(call.accounts), number=number, confirm=is_yes)
            decided = await ask_patiently(call, word)
            return lambda _: FixedReply(decided.text)
    return await _answer(
        call, ItemAnswer(confirm=is_yes, dismiss=not is_yes), (ItemCause.PROPOSED,)
    )


async def _answer(call: CommandContext, answer: ItemAnswer, among: tuple[ItemCause, ...]) -> Step:
    """Answers the item that the line numbers or quotes, or else the only one with such a cause."""
    parts = call.parts
    if doubt := await parts.database.read(partial(_quote_against_number, call)):
        return call.step(doubt)
    meant = await parts.database.read(partial(_meant, call, among))
    if not meant:
        return call.step(phrase("judge.commands.inbox.nothing_waits"))
    if len(meant) > 1:
        return call.step(phrase("judge.commands.inbox.which", numbers=sorted(meant)[-10:]))
    number = meant[0]
    item = await parts.database.read(lambda tx: store.find(tx, call.accounts, number))
    if call.found is None and item is not None and item.kind == ItemKind.CONFIRMATION:
        # A 好 under a quote of this notice means yes, and is not meant for the friend.
        return call.step(phrase("judge.commands.inbox.yes_or_no", number=number))
    names = await parts.item_views.names([item] if item else [])
    try:
        carry_out = await parts.answers.prepare(
            call.accounts, number, answer, partial(ask_patiently, call)
        )
    except BadInput as refusal:
        return call.step(phrase("judge.commands.inbox.unchanged", why=refusal.phrase))

    def step(tx: Tx) -> FixedReply:
        try:
            carry_out(tx)
        except BadInput as refusal:
            return call.reply(tx, phrase("judge.commands.inbox.unchanged", why=refusal.phrase))
        [done] = store.numbered(tx, [number])
        shown = parts.item_views.shown(tx, done, names)
        people = {} if shown.in_group else {shown.chat: call.heard_at}
        return call.reply(tx, _receipt(shown, answer), people)

    return step


def _quote_against_number(call: CommandContext, tx: Tx) -> Phrase | None:
    """Returns a refusal if the line quotes one item and numbers another, as 改 3 点吧 may."""
    if not (call.found and (number := call.found["number"])):
        return None
    quoted = quoted_numbers(call, tx)
    if len(quoted) != 1 or quoted == [int(number)]:
        return None
    return phrase("judge.commands.inbox.two_numbers", quoted=quoted[0], typed=number)


def _meant(call: CommandContext, among: tuple[ItemCause, ...], tx: Tx) -> list[int]:
    if call.found and (number := call.found["number"]):
        return [int(number)]
    if quoted := quoted_numbers(call, tx):
        return quoted
    kinds, said_at = (ItemKind.DRAFT, ItemKind.CONFIRMATION), said_by(call)
    seen = [
        item
        for item in store.newest_open(tx, call.accounts, kinds, 50)
        if item.cause in among and item.tell_at is None and item.at <= said_at
    ]
    numbers = [
        item.seq
        for item in seen
        if item.cause != ItemCause.PROPOSED or _was_just_proposed(call, tx, item)
    ]
    return [] if len(numbers) == 1 and quotes_other_than(call, tx, numbers[0]) else numbers


def _was_just_proposed(call: CommandContext, tx: Tx, item: InboxItemRow) -> bool:
    """Whether one word may send a proposal. A second 确认 must not send an earlier one."""
    is_recent = said_by(call) - item.at < _CONFIRMED_WITHIN
    return is_recent and not draft_store.has_confirmation_after(tx, call.accounts, item.seq)


async def _ask_for_a_space(call: CommandContext) -> Step:
    return call.step(phrase("judge.commands.inbox.no_space", number=call.found["number"]))


def _receipt(item: InboxItem, answer: ItemAnswer) -> Phrase:
    who = called(item.chat_name, in_group=item.in_group)
    if answer.dismiss:
        code = {ItemCause.DRAFTED: "discarded", ItemCause.TOOL: "denied"}.get(
            item.cause, "dismissed"
        )
    elif item.cause is ItemCause.STYLE_NOTE:
        code = "style_changed"
    elif answer.has_words or item.cause is ItemCause.PROPOSED:
        code = "answered"
    else:
        code = "confirmed" if item.cause is ItemCause.TOOL else "approved"
    return phrase(f"judge.commands.inbox.done.{code}", number=item.id, who=who)


async def _set_away(call: CommandContext) -> Step:
    days = int(call.found["days"] or 0)
    until = call.heard_at + timedelta(days=days) if days else chats.FOR_EVER

    def step(tx: Tx) -> FixedReply:
        presence_store.set_away(tx, call.parts.settings, call.accounts[0], until)
        if days:
            return call.reply(tx, phrase("judge.commands.inbox.away_for", n=days))
        return call.reply(tx, phrase("judge.commands.inbox.away"))

    return step


async def _set_back(call: CommandContext) -> Step:
    def step(tx: Tx) -> FixedReply:
        presence_store.set_away(tx, call.parts.settings, call.accounts[0], None)
        count = store.count_open(tx, call.accounts, up_to=_COUNTED_UP_TO)
        return call.reply(tx, phrase("judge.commands.inbox.back", n=count))

    return step


def _owners(
    pattern: str, prepare: Callable[[CommandContext], Awaitable[Step]], help: str = ""
) -> Command:
    return Command(Place.OWNER_CHAT, whole_line(pattern), prepare, help)


_SENDABLE = (ItemCause.DRAFTED, ItemCause.PROPOSED)
COMMANDS: dict[str, Command] = {
    "inbox": _owners(
        f"(?:待办|收件箱|inbox){END}", _list_open, "待办、看 编号、回 编号 你的话、忽略 编号"
    ),
    "show": _owners(f"(?:看|待办|show){_NUMBER}{END}", _show),
    "reply": _owners(f"(?:回复?|reply){_NUMBER}(?:{_WORDS})?", _answer_in_words),
    # 回3点到 may be no number at all.
    "reply_unclear": _owners(f"回复?{_NUMBER}[^\\s0-9a-z@/].*", _ask_for_a_space),
    "dismiss": _owners(
        f"(?:忽略|dismiss)(?:{_NUMBER})?{END}",
        partial(_answer, answer=ItemAnswer(dismiss=True), among=()),
    ),
    "approve": _owners(
        f"(?:发送?|send)(?:{_NUMBER})?{END}",
        partial(_answer, answer=ItemAnswer(send=True), among=_SENDABLE),
        "发 编号、改 编号 新的话、不发 编号（草稿）",
    ),
    "edit": _owners(
        rf"(?:改|edit)(?:{_NUMBER}(?=[\s:：]|$))?+[\s:：]++(?P<text>\S.*)",
        partial(_answer_in_words, drafts_only=True),
    ),
    "discard": _owners(
        f"(?:不发|discard)(?:{_NUMBER})?{END}",
        partial(_answer, answer=ItemAnswer(dismiss=True), among=_SENDABLE),
    ),
    "confirm": _owners(
        f"(?:(?P<yes>确认|确定|confirm)|拒绝|deny)(?:{_NUMBER})?{END}",
        _confirm,
        "确认 编号、拒绝 编号（等你确认的操作）",
    ),
    "away": _owners(
        rf"(?:我?(?:不在|离开|外出)|away)(?:\s*(?P<days>[0-9]{{1,3}})\s*(?:天|d|days?))?了?{END}",
        _set_away,
        "我不在 [3天]、我回来了",
    ),
    "back": _owners(f"(?:我?回来[了啦]|back){END}", _set_back),
    QUOTED_ANSWER: Command(Place.OWNER_CHAT, lambda _: None, _answer_in_words),
}
