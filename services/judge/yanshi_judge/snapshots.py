"""What goes into a snapshot, and whose words it then holds. No clock or database inside."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.recall import Recalled
from yanshi_contracts.turns import Line
from yanshi_runtime.database.transaction import AnyRow
from yanshi_runtime.text import cut

CONTEXT_LINES = 30
RECALLED_ITEMS = 5
_CONTEXT_CHARS = 3000
_WINDOW_CHARS = 10_000
_OLD_LINE_CHARS = 500
_CHARS_OF_A_LABEL = 30
_QUERY_CHARS = 300


@dataclass(frozen=True)
class Scene:
    in_group: bool
    context: tuple[Line, ...]
    window: tuple[Line, ...]
    omitted: int
    people: dict[str, datetime]
    """With the time at which the earliest of their words here was heard."""

    @property
    def query(self) -> str:
        addressed = [line for line in self.window if line.addressed]
        return "\n".join(line.text for line in addressed or self.window)[-_QUERY_CHARS:]


def frame(chat: str, rows: Sequence[AnyRow], window_ids: Collection[str]) -> Scene:
    """`rows` are the chat's latest lines, oldest first."""
    readable = [row for row in rows if row.text is not None]
    in_window = [row for row in readable if row.id in window_ids]
    earlier = [row for row in readable if row.id not in window_ids][-CONTEXT_LINES:]
    # What was said to the twin is the last thing to be left out.
    by_worth = sorted(in_window, key=lambda row: row.addressed)[::-1]
    window = _fitting(by_worth, _WINDOW_CHARS, _WINDOW_CHARS)
    context = _fitting(earlier[::-1], _CONTEXT_CHARS, _OLD_LINE_CHARS)
    in_group = any(row.in_group for row in rows)

    people: dict[str, datetime] = {}
    for row in readable:
        if row.id in window or row.id in context:
            for person in (row.sender, *(row.sources or ()), "" if in_group else chat):
                if person:
                    people[person] = min(row.archived_at, people.get(person, row.archived_at))
    return Scene(
        in_group=in_group,
        context=tuple(context[row.id] for row in earlier if row.id in context),
        window=tuple(window[row.id] for row in in_window if row.id in window),
        omitted=len(window_ids) - len(window),
        people=people,
    )


def shortened(items: Sequence[Recalled]) -> tuple[Recalled, ...]:
    return tuple(
        item.model_copy(update={"text": cut(item.text, _OLD_LINE_CHARS)})
        for item in items[:RECALLED_ITEMS]
    )


def with_recalled(people: dict[str, datetime], items: Sequence[Recalled]) -> dict[str, datetime]:
    everyone = dict(people)
    for item in items:
        everyone[item.sender] = min(item.at, everyone.get(item.sender, item.at))
    return everyone


def _fitting(rows: Sequence[AnyRow], budget: int, line_chars: int) -> dict[str, Line]:
    kept = {}
    for row in rows:
        if budget <= 0:
            break
        kept[row.id] = Line(**{**row._mapping, "text": cut(row.text, line_chars)})
        budget -= len(kept[row.id].text) + _CHARS_OF_A_LABEL
    return kept
