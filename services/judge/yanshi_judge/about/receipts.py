"""What the twin answers when the owner has told it something: who will hear, and until when."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from yanshi_contracts.common.words import Language, Phrase, phrase, say
from yanshi_contracts.judge.owner.about import CIRCLE, EVERYONE, USUAL_CIRCLES, Statement
from yanshi_contracts.outbox.sends import Button
from yanshi_judge.about.hearers import Hearers
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.text.incoming import cut

ANSWERS = tuple(Button(label=each, command=each) for each in ("所有人", *USUAL_CIRCLES, "保密"))
"""The usual answers to the question about the audience."""

_LISTED = 20
_LISTED_CHARS = 50


def receipt(statement: Statement, hearers: Hearers, now: datetime) -> Phrase:
    """Returns the answer to a statement. `now` is local."""
    kept = {"name": statement.name, "text": as_data(statement.text), "end": _end(statement, now)}
    if hearers.unclear:
        unclear = as_data(hearers.unclear[:MAX_NAME_CHARS])
        return phrase("judge.about.receipt.unclear", unclear=unclear, **kept)
    if hearers.is_undecided:
        return phrase("judge.about.receipt.question", **kept)
    return phrase("judge.about.receipt.settled", who=_who(hearers), **kept)


def listing(
    language: Language, statements: Sequence[Statement], owner_chat: str, now: datetime
) -> str:
    lines = [
        say(
            language,
            "judge.about.listing.line",
            name=each.name,
            text=as_data(cut(each.text, _LISTED_CHARS)),
            who=_audience(each, owner_chat),
            end=_end(each, now),
        )
        for each in statements[-_LISTED:]
    ]
    if len(statements) > _LISTED:
        lines.append(say(language, "judge.about.listing.more", n=len(statements) - _LISTED))
    return "\n".join(lines) or say(language, "judge.about.listing.none")


def _who(hearers: Hearers) -> Phrase:
    if hearers.everyone:
        return phrase("judge.about.who.everyone")
    if hearers.is_secret:
        return phrase("judge.about.who.nobody")
    circles = [
        phrase("judge.about.who.circle", name=name, n=size)
        if size
        else phrase("judge.about.who.empty_circle", name=name)
        for name, size in hearers.circles.items()
    ]
    chats = [f"「{as_data((c.remark or c.name or c.id)[:MAX_NAME_CHARS])}」" for c in hearers.chats]
    return phrase("judge.about.who.only", names=[*circles, *chats])


def _audience(statement: Statement, owner_chat: str) -> Sequence[Phrase | str]:
    if EVERYONE in statement.chats:
        return [phrase("judge.about.listing.everyone")]
    if statement.chats == (owner_chat,):
        return [phrase("judge.about.listing.secret")]
    circles = [each.removeprefix(CIRCLE) for each in statement.chats if each.startswith(CIRCLE)]
    if others := len(statement.chats) - len(circles):
        return [*circles, phrase("judge.about.listing.chats", n=others)]
    return circles or [phrase("judge.about.listing.undecided")]


def _end(statement: Statement, now: datetime) -> Phrase:
    if statement.until is None:
        return phrase("judge.about.end.none")
    last = statement.until.astimezone(now.tzinfo) - timedelta(seconds=1)
    day = {"month": last.month, "day": last.day}
    if last.year != now.year:
        return phrase("judge.about.end.in_year", year=last.year, **day)
    return phrase("judge.about.end.on", weekday=phrase(f"prompts.weekday.{last.weekday()}"), **day)
