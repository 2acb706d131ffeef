"""The diary as the owner reads it. No clock or database inside."""

from collections.abc import Mapping, Sequence
from functools import partial

from yanshi_contracts.common.words import say
from yanshi_contracts.responder.diary import Item, Topic
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data

_OPEN_IN_FULL = 8
_ROOM_FOR_NUMBERS = 1200
_say = partial(say, "zh")


def diary_text(
    items: Sequence[Item], names: Mapping[str, str], *, left_out: int, open_left_out: int
) -> str:
    """Returns what waits for the owner by number, then a line for each other topic."""
    waiting = [item for item in items if item.topic is Topic.NEEDS_OWNER]
    lines = _waiting_lines(waiting, names, open_left_out) if waiting else []
    for topic in (Topic.PROMISED, Topic.TALKED, Topic.DECLINED):
        if own := [_told(item, names) for item in items if item.topic is topic]:
            heading = _say(f"responder.diary.heading.{topic}")
            lines.append(heading + _say("responder.diary.between").join(own))
    if left_out:
        lines.append(_say("responder.diary.left_out", n=left_out))
    return "\n".join(lines)


def _waiting_lines(items: Sequence[Item], names: Mapping[str, str], left_out: int) -> list[str]:
    lines = [_say("responder.diary.heading.needs_owner")]
    lines += [f"#{item.number} {_told(item, names)}" for item in items[:_OPEN_IN_FULL]]
    briefly = ""
    for item in items[_OPEN_IN_FULL:]:
        if len(briefly) < _ROOM_FOR_NUMBERS:
            briefly += f"#{item.number}{_who(item, names)} "
        else:
            left_out += 1
    more = _say("responder.diary.more_open", n=left_out) if left_out else ""
    return [*lines, *filter(None, (briefly.strip(), more)), _say("responder.diary.how")]


def _told(item: Item, names: Mapping[str, str]) -> str:
    return _who(item, names) + as_data(item.text)


def _who(item: Item, names: Mapping[str, str]) -> str:
    chat, speaker = (as_data(n[:MAX_NAME_CHARS]) for n in (names.get(item.chat, ""), item.who))
    if item.in_group and chat and speaker:
        return _say("responder.diary.member", group=chat, name=speaker)
    name = chat or speaker
    return _say("responder.diary.person", name=name) if name else _say("responder.diary.someone")
