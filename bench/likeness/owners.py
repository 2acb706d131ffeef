"""People of a public log as owners: what is imported for each, and which turns are kept back."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from bench.likeness.cases import Case
from bench.likeness.lessons import lessons_from
from yanshi_contracts.ingest.history import StoredLine
from yanshi_contracts.judge.likeness.lessons import Lesson
from yanshi_history.persona.corpus import Corpus, Exchange

SHORT_CHARS = 200
CASTS = {
    "tuning": ("realtalk-5-nicolas", "cped-32-于春晓"),
    "first": (
        *("realtalk-5-nebraas", "realtalk-6-vanessa", "realtalk-7-vanessa", "realtalk-1-elise"),
        *("cped-40-司徒末", "cped-44-唐鹏"),
    ),
    "second": (
        *("realtalk-7-nebraas", "realtalk-6-nicolas", "realtalk-1-emi", "realtalk-2-kevin"),
        *("realtalk-3-paola", "cped-44-林君", "cped-45-方骏", "cped-40-顾末易"),
        "cped-32-戴娜",
    ),
}
"""A cast has one person of each chat, or one's prompts would show the other's answers."""

_OWN_ID = "wxid_the_owner"
_SHARE_NEVER_TESTED = 0.3
_REACTIONS = 3
_PICTURE = re.compile(r"\s*\[image: [^\]]*\]")


@dataclass(frozen=True)
class Owner:
    name: str
    lines: list[StoredLine]
    tested: list[Exchange]
    hidden: set[str]
    """The tested answers and the lines just after each. They are never imported."""
    lessons: list[Lesson]

    def items(self, lines: list[StoredLine]) -> list[dict[str, Any]]:
        """Returns these lines as the API takes them, less the hidden."""
        return [
            {"id": id, "chat": chat, "sender": sender, "sender_name": name, "text": text}
            | {"at": datetime.fromtimestamp(at).astimezone().isoformat()}
            | {"from_me": origin == "owner"}
            for chat, at, sender, name, origin, _, text, _, id in lines
            if id not in self.hidden
        ]


def owner_of(data: Path, name: str, earlier: Sequence[Case], drafts: Mapping[str, str]) -> Owner:
    """Picks short turns so far apart that no turn's log reaches back to another's answer.

    The turns of an `earlier` run are not picked again: with its `drafts`, they become lessons.
    """
    own_cases = [case for case in earlier if case.owner == name]
    answered = {case.snapshot.window[-1].id for case in own_cases}
    lines, in_group = _lines_of(data, name)
    place_of = {line[-1]: place for place, line in enumerate(lines)}
    exchanges = Corpus(lines, {lines[0][0]} if in_group else (), latest=len(lines)).latest
    tested, hidden, free_from = [], set[str](), 0
    for exchange in exchanges[int(_SHARE_NEVER_TESTED * len(exchanges)) :]:
        is_short = sum(map(len, exchange.turn.texts)) <= SHORT_CHARS
        is_new = exchange.before[-1][-1] not in answered
        if is_short and is_new and place_of[exchange.before[0][-1]] >= free_from:
            answer_at = place_of[exchange.before[-1][-1]] + 1
            free_from = answer_at + len(exchange.turn.bubbles) + _REACTIONS
            hidden.update(line[-1] for line in lines[answer_at:free_from])
            tested.append(exchange)
    return Owner(name, lines, tested, hidden, lessons_from(own_cases, drafts, hidden))


def _lines_of(data: Path, name: str) -> tuple[list[StoredLine], bool]:
    """Returns the lines of the person's chat, and whether that is a group."""
    source, number, _ = name.split("-", 2)
    written = (data / source / "messages.jsonl").read_text(encoding="utf-8")
    rows = [json.loads(line) for line in written.split("\n") if line]
    rows = [row for row in rows if row["chat"] == f"{source}-{number}"]
    others = sorted({row["sender"] for row in rows} - {name})
    ids = {name: _OWN_ID} | {sender: f"wxid_friend{n}" for n, sender in enumerate(others)}
    in_group = len(others) > 1
    chat = f"{number}@chatroom" if in_group else ids[others[0]]
    lines: list[StoredLine] = []
    for place, row in enumerate(rows):
        if text := _PICTURE.sub("", row["text"]).strip():
            at = int(datetime.fromisoformat(row["at"]).timestamp())
            who = (ids[row["sender"]], row["sender_name"])
            origin = "owner" if row["sender"] == name else "other"
            lines.append((chat, at, *who, origin, "text", text, None, str(place)))
    return lines, in_group
