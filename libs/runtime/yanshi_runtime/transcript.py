"""A snapshot as a model reads it. The judge and the responder must see the same scene."""

import re
from collections.abc import Iterable
from zoneinfo import ZoneInfo

from yanshi_contracts.messages import Origin
from yanshi_contracts.recall import Recalled
from yanshi_contracts.turns import Line, Snapshot

_WEEKDAYS = "一二三四五六日"
_LINE_BREAKS = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_OURS = {Origin.TWIN: "你", Origin.UNSURE: "你（可能已发出）", Origin.OWNER: "本人"}


def describe_scene(snapshot: Snapshot) -> str:
    """What changes least comes first, so that a provider's prefix cache can match."""
    zone = ZoneInfo(snapshot.timezone)
    now = snapshot.at.astimezone(zone)
    recalled = _lines(sorted(snapshot.recalled.items, key=lambda item: item.at), zone)
    if snapshot.recalled.partial:
        recalled.append("（这次没能查全，想不起来不等于没发生过）")
    window = _lines(snapshot.window, zone)
    if snapshot.omitted:
        window.insert(0, f"（另有 {snapshot.omitted} 条太长放不下，已省略）")
    sections = {
        "场合": ["微信群聊" if snapshot.in_group else "微信私聊"],
        "之前的聊天": _lines(snapshot.context, zone),
        "你想起的旧消息": recalled,
        "现在": [f"{now:%Y-%m-%d %H:%M} 星期{_WEEKDAYS[now.weekday()]}"],
        "新消息": window,
    }
    return "\n\n".join("\n".join([f"## {name}", *body]) for name, body in sections.items() if body)


def _lines(lines: Iterable[Line | Recalled], zone: ZoneInfo) -> list[str]:
    # One message is one line, so that no text can pose as another speaker or as a heading.
    return [
        _LINE_BREAKS.sub(
            " ⏎ ", f"[{line.at.astimezone(zone):%Y-%m-%d %H:%M}] {_speaker(line)}: {line.text}"
        )
        for line in lines
    ]


def _speaker(line: Line | Recalled) -> str:
    if isinstance(line, Line) and line.origin in _OURS:
        return _OURS[line.origin]
    name = (line.sender_name or line.sender).replace("「", "").replace("」", "")
    return f"「{name}」" + ("（对你说）" if isinstance(line, Line) and line.addressed else "")
