"""The text of a notice about inbox items, and when it is due. No clock or database inside."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from yanshi_contracts.common.words import Language, Phrase, phrase, say
from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_contracts.judge.owner.inbox import InboxItem, ItemKind, ItemLine
from yanshi_contracts.outbox.sends import Button
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.text.incoming import cut

MAX_LISTED = 8
GATHERING_LOOKS_BACK = timedelta(minutes=10)

_GATHER_FOR = timedelta(seconds=20)
_GATHER_WHEN_BUSY = timedelta(minutes=5)
_BUSY_AFTER = 4
_BUTTONS = {
    "draft": ("send", "discard"),
    "proposed": ("send", "discard"),
    "tool": ("confirm", "deny"),
    "style_note": ("confirm", "deny"),
    "answer": ("dismiss",),
}
_LINES = 3
_LINE_CHARS = 200
_BRIEF_CHARS = 50
_WHOLE_IN_A_LIST = 100


def next_notice_at(unanswered: Sequence[datetime], now: datetime) -> datetime:
    """Returns when lesser items may next be told, given the notices that got no word since."""
    if not unanswered or unanswered[-1] > now:
        return now
    return unanswered[-1] + (_GATHER_WHEN_BUSY if len(unanswered) >= _BUSY_AFTER else _GATHER_FOR)


def in_full(item: InboxItem, language: Language) -> str:
    """Returns an item with its lines, what was said since, and how to answer it."""
    parts = [item.title.say(language), *_quoted(item.lines[-_LINES:], language, _LINE_CHARS)]
    if item.since:
        parts += [
            say(language, "judge.notices.since"),
            *_quoted(item.since[-_LINES:], language, _LINE_CHARS),
        ]
    if words := _words(item):
        parts.append(
            say(language, "judge.notices.twin_said", text=words) if _is_promise(item) else words
        )
    if item.closed_as is not None:
        how = phrase(f"judge.inbox.closed.{item.closed_as}")
        return "\n".join(
            [*parts, say(language, "judge.inbox.error.closed", number=item.id, how=how)]
        )
    return "\n".join([*parts, say(language, f"judge.notices.how.{_choice(item)}", number=item.id)])


def as_list(
    items: Sequence[InboxItem], heading: Phrase, language: Language, *, has_more: bool
) -> str:
    parts = [heading.say(language)]
    for item in items:
        parts += [item.title.say(language), *_quoted(item.lines[-1:], language, _BRIEF_CHARS)]
        if item.kind is ItemKind.DRAFT:
            parts += [
                say(language, "judge.notices.since_briefly", line=line)
                for line in _quoted(item.since[-1:], language, _BRIEF_CHARS)
            ]
        # What one word would send or run is shown whole, or not at all.
        if len(words := _words(item)) > _WHOLE_IN_A_LIST:
            parts.append(say(language, "judge.notices.too_long", number=item.id))
        elif words:
            parts.append(f"→ {words}")
    if has_more:
        parts.append(say(language, "judge.notices.more"))
    return "\n".join([*parts, say(language, "judge.notices.how.list")])


def buttons(item: InboxItem, language: Language) -> tuple[Button, ...]:
    return tuple(
        Button(label=say(language, f"judge.notices.button.{word}"), command=f"{word} {item.id}")
        for word in _BUTTONS[_choice(item)]
    )


def _is_promise(item: InboxItem) -> bool:
    return item.kind in (ItemKind.PROMISE, ItemKind.QUESTION, ItemKind.URGENT)


def _choice(item: InboxItem) -> str:
    if item.draft is not None and item.draft.state == "waiting":
        return "draft"
    return item.cause if item.kind is ItemKind.CONFIRMATION else "answer"


def _words(item: InboxItem) -> str:
    if item.draft is None:
        return item.detail
    sticker = short_form(Kind.STICKER)
    return "\n".join(sticker if each.sticker else each.written for each in item.draft.bubbles)


def _quoted(lines: Sequence[ItemLine], language: Language, max_chars: int) -> list[str]:
    quoted = []
    for line in lines:
        name = as_data(line.name[:MAX_NAME_CHARS]) or say(
            language, f"judge.notices.speaker.{line.origin}"
        )
        quoted.append(
            say(language, "judge.notices.line", name=name, text=as_data(cut(line.text, max_chars)))
        )
    return quoted
