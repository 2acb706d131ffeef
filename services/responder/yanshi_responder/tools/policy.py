"""What a model's proposal may lead to. No clock, database or model inside."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from yanshi_contracts.ingest.messages import Kind, Origin, short_form
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_responder.tools.base import Tier, Tool, ToolRefused
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

MAX_WRITE_CHARS = 2000
"""The owner must be shown all of what they confirm."""

_ADDRESS = re.compile(r"https?://[!#-;=?-~]+")
_CLAIM = re.compile(
    r"(?:提醒|日程|待办)已经?(?:帮你)?(?:设|定|加|创建|保存|取消)"
    r"|(?:已经?(?:[帮为给]你)?(?:设置?|定|添加|创建|取消)|(?:设|定)好)"
    r"[好了]*[^，。！？\n]{0,12}(?:提醒|日程|待办)"
    r"|我会?(?:到时候?|准时)会?提醒你"
    r"|\breminder (?:is |has been )?set\b|\bi(?:['’]ve| have) set a reminder",
    re.IGNORECASE,
)


class Exposure(NamedTuple):
    """What the model has been shown, beyond what this chat's people just said."""

    outside_text: bool = False
    """A page, a search, old messages, or the output of a server or a script."""
    other_chats: bool = False
    """Words of other chats, as in the owner's chat."""

    def after(self, tool: Tool) -> "Exposure":
        return Exposure(
            self.outside_text or not tool.is_trusted, self.other_chats or tool.reads_other_chats
        )


def exposure_of(turn: TurnGranted) -> Exposure:
    """Returns what a turn's prompt holds. In the owner's chat, notices and forwards cite others."""
    snapshot = turn.snapshot
    has_a_forward = snapshot.in_owner_chat and any(
        short_form(Kind.FORWARD) in text for text in _others_words(snapshot)
    )
    return Exposure(other_chats=has_a_forward or are_of_other_chats(turn.people, turn))


def are_of_other_chats(people: Iterable[str], turn: TurnGranted) -> bool:
    """Whether the turn is in the owner's chat, and any of these people does not speak there."""
    snapshot = turn.snapshot
    here = {turn.chat, *(line.sender for line in (*snapshot.context, *snapshot.window))}
    return snapshot.in_owner_chat and not here.issuperset(people)


def tier_of(tool: Tool, exposure: Exposure) -> Tier:
    """Returns a call's tier. Others' text may ask for a write, or for words to be carried out."""
    if tool.tier is Tier.WRITE and (exposure.outside_text or exposure.other_chats):
        return Tier.RISKY
    return Tier.RISKY if tool.reaches_outside and exposure.other_chats else tool.tier


def read_arguments(written: str) -> dict[str, Any]:
    """Parses a call's arguments. None is repaired: a guess is not what the model meant."""
    try:
        arguments = parse_json(written.encode())
    except BadInput:
        arguments = None
    if not isinstance(arguments, dict):
        raise ToolRefused("responder.tools.not_an_object")
    return arguments


def shown(arguments: dict[str, Any]) -> str:
    """Returns the arguments on one line, with what is invisible spelt out."""
    text = json.dumps(arguments, ensure_ascii=False, sort_keys=True)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def was_given(
    address: str, snapshot: Snapshot, results: Iterable[str], own_words: Iterable[str]
) -> bool:
    """Whether an address came from a person or a result, and not from the model.

    A made-up one could carry the chat's words to a stranger, also by way of a note or a script.
    """
    is_echo = any(address in words for words in own_words)
    texts = (*_others_words(snapshot), *(() if is_echo else results))
    given = {found for text in texts for found in _ADDRESS.findall(text)}
    return any(address in (each, each.rstrip(".,;:!?')]")) for each in given)


def claims_to_have_saved(reply: str) -> bool:
    return _CLAIM.search(reply) is not None


def _others_words(snapshot: Snapshot) -> Iterator[str]:
    for line in (*snapshot.context, *snapshot.window):
        if line.origin in (Origin.OTHER, Origin.OWNER):
            yield f"{line.text} {line.quoted.text if line.quoted else ''}"
