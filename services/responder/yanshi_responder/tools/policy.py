"""What a model's proposal may lead to. No clock, database or model inside."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Snapshot
from yanshi_responder.tools.base import Refused, Tier, Tool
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


def tier_of(tool: Tool, *, has_read_outside_text: bool) -> Tier:
    """A page or an old message may be what asks for the write, so only the owner can tell."""
    return Tier.RISKY if tool.tier is Tier.WRITE and has_read_outside_text else tool.tier


def read_arguments(written: str) -> dict[str, Any]:
    """Never repaired: a guess at cut-off arguments is not what the model meant."""
    try:
        arguments = parse_json(written.encode())
    except BadInput:
        arguments = None
    if not isinstance(arguments, dict):
        raise Refused("the arguments are not a JSON object")
    return arguments


def shown(arguments: dict[str, Any]) -> str:
    """On one line, with what is invisible spelt out."""
    text = json.dumps(arguments, ensure_ascii=False, sort_keys=True)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def was_given(
    address: str, snapshot: Snapshot, results: Iterable[str], own_words: Iterable[str]
) -> bool:
    """An address that the model made up could carry the chat's words to a stranger.

    It is no less made up for having gone into a note or a script and come out in a result.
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
