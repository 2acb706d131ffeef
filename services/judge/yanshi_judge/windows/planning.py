"""When a chat's waiting messages become a window. No clock or database inside."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from yanshi_contracts.judge.chats import ChatSettings
from yanshi_judge.verdicts.guards import MAX_AGE, Guard, guard_against
from yanshi_judge.windows.queued import QueuedTurn

ANSWERING_COMMANDS = frozenset(("reply", "quoted_answer", "edit", "approve", "confirm", "tell"))
"""The owner's commands that send words."""
MAX_SKEW = timedelta(seconds=5)
"""How far apart the clocks of replicas may be."""


@dataclass(frozen=True, slots=True)
class Waiting:
    id: str
    at: datetime
    archived_at: datetime
    waiting_since: datetime
    addressed: bool
    trace: str
    barred: Guard | None = None
    """Why it can never be answered, whatever else is said."""
    held_until: datetime | None = None
    """How long its window waits for a picture or a voice to be put into words."""
    command: str | None = None
    queued: QueuedTurn | None = None
    """Set where it is no message but words to be said. Its `id` is then its run's."""

    @property
    def is_owners_word(self) -> bool:
        """Whether it holds what the owner wrote or approved, which is never too late."""
        return self.command in ANSWERING_COMMANDS or bool(
            self.queued and self.queued.is_owners_word
        )


@dataclass(frozen=True, slots=True)
class Window:
    messages: Sequence[Waiting]
    guard: Guard | None
    """None opens a turn."""


@dataclass(frozen=True, slots=True)
class Plan:
    windows: Sequence[Window]
    look_again_at: datetime | None = None
    """None where nothing waits, or where the end of the chat's turn is the time to look."""


def plan(
    waiting: Sequence[Waiting],
    settings: ChatSettings,
    *,
    in_turn: bool,
    now: datetime,
    restored_at: datetime,
) -> Plan:
    """Returns the windows that close now. `waiting` is in order of arrival."""
    windows: list[Window] = []
    by_bar: dict[Guard | None, list[Waiting]] = {}
    for message in waiting:
        bar = _bar(message, now, restored_at)
        if bar and message.queued:
            windows.append(Window([message], bar))
        else:
            by_bar.setdefault(bar, []).append(message)
    fresh = by_bar.pop(None, None)
    # These end apart, so that a fresh message is never answered together with them.
    windows += [Window(messages, guard) for guard, messages in by_bar.items()]
    if fresh is None or in_turn:
        return Plan(windows)
    # No model is asked about these, so each has a turn to itself, at once. Commands go first, or
    # the owner's word on a draft would wait behind the notices of later ones.
    commands = [each for each in fresh if each.command]
    if alone := commands or [each for each in fresh if each.queued]:
        return Plan([*windows, Window(alone[:1], None)])
    due_at = min(
        fresh[-1].waiting_since + timedelta(milliseconds=settings.quiet_ms),
        fresh[0].waiting_since + timedelta(milliseconds=settings.max_wait_ms),
    )
    due_at = max([due_at, *(message.held_until for message in fresh if message.held_until)])
    # A line that began to wait after now was heard before the clock stepped back.
    if due_at > now and all(message.waiting_since <= now + MAX_SKEW for message in fresh):
        return Plan(windows, due_at)
    addressed = any(message.addressed for message in fresh)
    return Plan([*windows, Window(fresh, guard_against(settings, addressed=addressed))])


def _bar(message: Waiting, now: datetime, restored_at: datetime) -> Guard | None:
    if message.barred is not None:
        return message.barred
    if now - min(message.at, message.waiting_since) > MAX_AGE and not message.is_owners_word:
        return Guard.STALE
    return Guard.RESTORED if min(message.at, message.archived_at) <= restored_at else None
