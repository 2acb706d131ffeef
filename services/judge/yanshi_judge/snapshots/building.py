"""What goes into a snapshot, and whose words it then holds. No clock or database inside."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from yanshi_contracts.common.erasure import named_in
from yanshi_contracts.common.words import Language
from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_contracts.judge.turns import Line, Sticker
from yanshi_contracts.memory.recall import Recalled, Recollection
from yanshi_judge.messages.store import StoredLine, people_quoted
from yanshi_runtime.erasure.tombstones import People, people_behind, together
from yanshi_runtime.models.tokens import cut_to_tokens, estimate_tokens
from yanshi_runtime.text.incoming import cut
from yanshi_runtime.text.turn_forms import asks_something

MAX_LINES = 300
MAX_PRIVATE_LINES = 100
RECENT_LINES = 20
RECALLED_ITEMS = 5
_RECALLED_UNASKED = 2
_STICKERS = 8
_OLD_LINE_CHARS = 500
_TOKENS_OF_A_LABEL = 8
_QUERY_CHARS = 300
_FLOOD = timedelta(minutes=2)
_NAMES_SOMEONE = (Kind.JOIN, Kind.LEAVE, Kind.SYSTEM)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_LATIN_WORD = re.compile(r"[A-Za-z]{2,}")
_CODES = re.compile(r"\[[^\[\]]{1,6}\]|@\S+|https?://\S+")


@dataclass(frozen=True)
class Budget:
    """How `context_tokens` is shared out. Earlier lines get what the others leave."""

    total: int

    @property
    def window(self) -> int:
        return self.total // 2

    @property
    def summary(self) -> int:
        return self.total // 12

    @property
    def recalled(self) -> int:
        return self.total // 8

    @property
    def examples(self) -> int:
        """On top of the total, and only in the reply's prompt."""
        return self.total // 20

    @property
    def usual_examples(self) -> int:
        """Also on top, in the part of the reply's prompt that a cache holds."""
        return self.total // 4


@dataclass(frozen=True)
class Scene:
    in_group: bool
    context: Sequence[StoredLine]
    window: Sequence[StoredLine]
    """All of it. Prompts get `shown`."""
    shown: tuple[Line, ...]
    overflow: Sequence[StoredLine]
    """The window's lines that are not shown whole."""
    dropped: Sequence[StoredLine]
    """Earlier lines that leave the prompt with this turn."""
    is_flood: bool
    """They leave only because so many came so quickly, and are not worth a summary."""

    @property
    def query(self) -> str:
        addressed = [line for line in self.shown if line.addressed]
        return "\n".join(line.text for line in addressed or self.shown)[-_QUERY_CHARS:]

    def fields(self) -> dict[str, Any]:
        """Returns the scene's part of a snapshot."""
        shown = {line.id for line in self.shown}
        rows = [*self.context, *(row for row in self.window if row.id in shown)]
        used = {row.extra["sticker"]: row.id for row in rows if row.extra and row.extra["sticker"]}
        # A first line may be signed with the owner's remark, before that was known to be one.
        latest_names = {row.sender: row.sender_name for row in rows if row.sender_name}
        context = (
            row._replace(sender_name=latest_names.get(row.sender, "")) for row in self.context
        )
        return {
            "in_group": self.in_group,
            "context": tuple(as_line(row, _OLD_LINE_CHARS) for row in context),
            "declined": tuple(row.id for row in self.context if row.declined),
            "window": self.shown,
            "omitted": len(self.window) - len(self.shown),
            "stickers": tuple(Sticker(id=id, line=used[id]) for id in list(used)[-_STICKERS:]),
        }


def readable(rows: Sequence[StoredLine], blocked: Collection[str] = ()) -> list[StoredLine]:
    """Returns the lines that a model may see, less what they carry of blocked people's words."""
    kept = [row for row in rows if row.text is not None and not row.revoked]
    if not blocked:
        return kept
    return [
        row._replace(extra=_without_quote_of(blocked, row.extra))
        for row in kept
        if not any(person in blocked for person in (row.sender, *(row.sources or ())))
    ]


def _without_quote_of(
    people: Collection[str], extra: dict[str, Any] | None
) -> dict[str, Any] | None:
    if not extra or set(people_quoted(extra)).isdisjoint(people):
        return extra
    return {name: value for name, value in extra.items() if name != "quoted"}


def unanswered(
    rows: Sequence[StoredLine], window: Collection[str], not_before: datetime
) -> set[str]:
    """Returns the lines that a dropped draft was for, which the next reply answers too."""
    waiting: set[str] = set()
    for row in rows:
        if row.id in window and row.at >= not_before:
            waiting.add(row.id)
        elif row.origin != Origin.OTHER:
            waiting.clear()
    return waiting


def frame(
    rows: Sequence[StoredLine], window_ids: Collection[str], budget: Budget, *, is_all: bool
) -> Scene:
    """Returns the scene for these readable lines since the last cut, which come oldest first.

    Earlier lines pile up until they no longer fit, and then most go at once. Dropping one with each
    turn would change the prompt's start every time, and no prefix cache would hit.
    """
    window = [row for row in rows if row.id in window_ids]
    earlier = [row for row in rows if row.id not in window_ids]
    in_group = any(row.in_group for row in rows)
    shown, used = _fit_window(window, budget.window)
    overflow = [row for row in window if row.id not in shown or shown[row.id].text != row.text]
    summaries = 2 if overflow else 1
    room = budget.total - used - summaries * budget.summary - budget.recalled
    costs = [tokens_of(row, _OLD_LINE_CHARS) for row in earlier]
    kept, fits = len(earlier), sum(costs) <= room
    if not (fits and is_all) or (not in_group and kept >= MAX_PRIVATE_LINES):
        kept = min(RECENT_LINES, kept)
        while kept and sum(costs[-kept:]) > room // 2:
            kept -= 1
    dropped = earlier[: len(earlier) - kept]
    return Scene(
        in_group=in_group,
        context=earlier[len(dropped) :],
        window=window,
        shown=tuple(shown[row.id] for row in window if row.id in shown),
        overflow=overflow,
        dropped=dropped,
        is_flood=fits and bool(dropped) and dropped[-1].at - dropped[0].at < _FLOOD,
    )


def as_line(row: StoredLine, max_chars: int) -> Line:
    return Line(
        id=row.id,
        sender=row.sender,
        sender_name=row.sender_name,
        origin=Origin(row.origin),
        at=row.at,
        text=cut(row.text or "", max_chars),
        addressed=row.addressed,
        joined=row.extra.get("joined") if row.extra else None,
        quoted=row.extra.get("quoted") if row.extra else None,
    )


def tokens_of(row: StoredLine, max_chars: int) -> int:
    quoted = row.extra["quoted"]["text"] if row.extra and "quoted" in row.extra else ""
    words = f"{row.sender_name or row.sender}{quoted}{(row.text or '')[:max_chars]}"
    return estimate_tokens(words) + _TOKENS_OF_A_LABEL


def language_of(scene: Scene, persona_prompt: str) -> Language:
    """Returns the talk's language. Chinese chats hold English words, but not the reverse."""
    recent = (*scene.context[-RECENT_LINES:], *scene.window[-RECENT_LINES:])
    typed = (row.text or "" for row in recent if row.sender and row.kind == Kind.TEXT)
    said = _CODES.sub("", " ".join(typed)[-400:])
    chinese, words = len(_CHINESE.findall(said)), len(_LATIN_WORD.findall(said))
    if not chinese and words < 4:
        return "zh" if _CHINESE.search(persona_prompt) else "en"
    return "zh" if 4 * chinese >= words else "en"


def fitting(items: Sequence[Recalled], budget: int, heard: str) -> tuple[Recalled, ...]:
    """Returns the best few items, and any memory among the rest, such as a promise.

    Where nothing was asked, old lines mostly match by chance, and pull a reply off its subject.
    """
    most = RECALLED_ITEMS if asks_something(heard) else _RECALLED_UNASKED
    kept, rank = [], 0
    for item in items:
        text = cut_to_tokens(item.text, budget // 4)
        cost = estimate_tokens(text) + 2 * _TOKENS_OF_A_LABEL
        if (rank < most or item.type == "memory") and cost <= budget:
            kept.append(item.model_copy(update={"text": text}))
            budget -= cost
        # The owner's memories come unasked, and must not push out what was searched for.
        if not (item.type == "memory" and item.origin is Origin.OWNER):
            rank += 1
    return tuple(kept)


def people_in(chat: str, rows: Iterable[StoredLine], *, in_group: bool) -> People:
    people: People = {}
    for row in rows:
        quoted = people_quoted(row.extra)
        named = named_in(row.id) if row.kind in _NAMES_SOMEONE else ""
        for person in (row.sender, *quoted, named, "" if in_group else chat, *(row.sources or ())):
            if person and (person not in people or row.archived_at < people[person]):
                people[person] = row.archived_at
    return people


def people_recalled(found: Recollection) -> People:
    examples = (line for each in (*found.examples, *found.usual_examples) for line in each.lines)
    return together(*map(people_behind, (*found.items, *examples)))


def _fit_window(window: Sequence[StoredLine], budget: int) -> tuple[dict[str, Line], int]:
    shown: dict[str, Line] = {}
    used = 0
    # What was said to the twin is the last thing to be left out.
    for row in sorted(window, key=lambda row: row.addressed)[::-1]:
        short = row._replace(text=cut_to_tokens(row.text or "", budget * 3 // 4))
        cost = tokens_of(short, len(short.text or ""))
        if shown and used + cost > budget:
            break
        shown[row.id] = as_line(short, len(short.text or ""))
        used += cost
    return shown, used
