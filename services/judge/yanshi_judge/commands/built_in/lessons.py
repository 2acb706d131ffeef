"""The owner's 像 and 不像, said of a reply that the twin has sent."""

import asyncio
from datetime import timedelta
from functools import partial

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.likeness.readiness import Rating
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.commands import Command, CommandContext, FixedReply, Place, Step, whole_line
from yanshi_judge.commands.built_in.core import END
from yanshi_judge.commands.built_in.quoting import quote_of, quoted_numbers, said_by
from yanshi_judge.inbox import draft_store
from yanshi_judge.inbox.showing import called
from yanshi_judge.lessons import ratings, turn_store
from yanshi_judge.messages import store as lines
from yanshi_judge.tables import TwinTurnRow
from yanshi_prompts.transcript import as_data
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.text.incoming import cut

_RATED_WITHIN = timedelta(days=2)
_AS_LATE_AS_THE_LAST = timedelta(minutes=10)
_TURNS_ARE_KEPT_WITHIN_S = 0.3
"""A reply goes out a moment before the judge has gathered its turn."""
_REPLIES_SEARCHED = 300
_SHOWN_CHARS = 30
_PATTERN = (
    r"(?:(?P<unlike>不像我?|not like me)|像我?|like me)"
    r"(?:\s*#?(?P<number>[0-9]{1,9})(?=[\s:：]|$))?+"
    r"(?:\s*[「“\"](?P<part>[^」”\"]{1,100})[」”\"])?+"
    rf"(?:[\s:：]++(?P<text>\S.*)|{END})"
)


async def _rate(call: CommandContext) -> Step:
    await asyncio.sleep(_TURNS_ARE_KEPT_WITHIN_S)
    return partial(_record, call)


def _record(call: CommandContext, tx: Tx) -> FixedReply:
    text, is_like = call.found["text"], call.found["unlike"] is None
    if len(text or "") > MAX_REPLY_CHARS:
        return call.reply(tx, phrase("judge.commands.inbox.too_long", n=MAX_REPLY_CHARS))
    meant = _meant(call, tx)
    if not meant:
        return call.reply(tx, phrase("judge.lessons.command.none"))
    turn = meant[0]
    rivals = [each for each in meant if turn.opened_at - each.opened_at < _AS_LATE_AS_THE_LAST]
    # Better words enter a chat's prompts, so that chat must not be a guess.
    if text and len({(each.account, each.chat) for each in rivals}) > 1:
        return call.reply(tx, phrase("judge.lessons.command.which"))
    command = lines.one(tx, call.key, call.line.id)
    rating = Rating(run=turn.run, like=is_like, answer=text)
    try:
        lesson = ratings.rate(
            tx, turn.account, rating, call.parts.clock.now(), [command] if command else []
        )
    except (BadInput, NotFound) as refusal:
        return call.reply(tx, refusal.phrase)
    code = "better" if text else "like" if is_like else "unlike"
    said = as_data(cut(turn.draft or "", _SHOWN_CHARS))
    receipt = phrase(f"judge.lessons.command.done.{code}", who=_who(call, tx, turn), said=said)
    return call.reply(tx, receipt, dict.fromkeys(lesson.people, call.heard_at))


def _meant(call: CommandContext, tx: Tx) -> list[TwinTurnRow]:
    """Returns the replies that the line numbers, quotes or cites, or else all, newest first."""
    number = call.found["number"]
    if numbers := [int(number)] if number else quoted_numbers(call, tx):
        drafts = filter(None, (draft_store.find(tx, each) for each in numbers))
        turns = (turn_store.find(tx, draft.run) for draft in drafts)
        return [turn for turn in turns if turn and turn.account in call.accounts]
    quote, until = quote_of(call, tx), said_by(call)
    part = call.found["part"] or (quote.text if quote else "")
    sent = turn_store.sent_since(tx, call.accounts, until - _RATED_WITHIN, _REPLIES_SEARCHED)
    return [turn for turn in sent if turn.opened_at <= until and part in (turn.draft or "")]


def _who(call: CommandContext, tx: Tx, turn: TwinTurnRow) -> Phrase:
    key = (turn.account, turn.chat)
    if key == call.key:
        return phrase("judge.lessons.command.you")
    if is_group(tx, call.parts.settings, *key):
        return called(chats.state_of(tx, key, call.heard_at).name, in_group=True)
    return called(lines.last_name_of(tx, key), in_group=False)


COMMANDS: dict[str, Command] = {
    "rate": Command(
        Place.OWNER_CHAT, whole_line(_PATTERN), _rate, "像、不像 [你会怎么说]（分身的上一条回复）"
    ),
}
