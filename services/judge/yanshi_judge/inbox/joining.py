"""Whether a new matter opens an item or joins one. No clock or database inside."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.outbox.sends import Attachment
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.tables import InboxItemRow

MAX_MESSAGES = 50
"""An item lists this many of its latest messages."""

_MAX_ALERTS = 6
_SAME_MATTER_WITHIN = timedelta(hours=1)
_WEIGHTS = {ItemKind.QUESTION: 1, ItemKind.PROMISE: 1, ItemKind.DRAFT: 1, ItemKind.URGENT: 2}


@dataclass(frozen=True, kw_only=True)
class Matter:
    """Something that needs the owner, before it has a number."""

    key: ChatKey
    kind: ItemKind
    cause: ItemCause
    heard_at: datetime
    """When its latest line was said. What the owner typed before that does not close it."""
    messages: Sequence[str] = ()
    people: Sequence[str] = ()
    """Whose lines it is about, and whose words `detail` may carry."""
    run: str | None = None
    occasion: str | None = None
    """Names a matter that has no run, and that is to open one item at most."""
    detail: str | None = None
    attachment: Attachment | None = None
    tool: str | None = None
    expires_at: datetime | None = None
    becomes: ItemKind | None = None
    """For a draft: the kind of item that remains if the draft is sent as it is, or lapses."""
    is_quiet: bool = False
    """It is listed, and no notice tells of it."""


def is_settled(matter: Matter, latest: Sequence[InboxItemRow]) -> bool:
    """Whether the owner has closed an item for these very lines, of this weight or more."""
    return any(
        item.closed_as is not None
        and _is_about(item, matter)
        and (item.kind == ItemKind.FAILURE) == (matter.kind is ItemKind.FAILURE)
        and _weight(item.kind) >= _weight(matter.kind)
        for item in latest
    )


def item_to_join(
    matter: Matter, latest: Sequence[InboxItemRow], now: datetime
) -> InboxItemRow | None:
    """Returns the open item on the same matter, among a chat's latest items, newest first."""
    candidates = [item for item in latest if item.closed_as is None and _may_join(matter, item)]
    if same_lines := [item for item in candidates if _is_about(item, matter)]:
        return same_lines[0]
    for item in candidates:
        is_recent = now - item.updated_at < _SAME_MATTER_WITHIN
        same_people = not set(item.people).isdisjoint(matter.people)
        if matter.kind is ItemKind.URGENT:
            # An emergency is its own matter, whatever was asked before it and whoever tells of it.
            is_same = item.kind == ItemKind.URGENT
        else:
            is_same = same_people or matter.kind is ItemKind.FAILURE
        if is_recent and is_same:
            return item
    return None


def is_heavier(matter: Matter, item: InboxItemRow) -> bool:
    """Whether the item takes on the matter's kind. A promise or a call outweighs a question."""
    if matter.kind is ItemKind.PROMISE and item.kind == ItemKind.QUESTION:
        return _is_about(item, matter)
    if matter.cause is ItemCause.CALLED and item.kind == ItemKind.QUESTION:
        return is_alerted(matter)
    return _weight(matter.kind) > _weight(item.kind)


def is_alerted(matter: Matter) -> bool:
    """Whether the matter also goes to `alert_urls`."""
    is_call = matter.cause is ItemCause.CALLED and not matter.is_quiet
    return matter.kind is ItemKind.URGENT or is_call


def is_alerted_again(matter: Matter, item: InboxItemRow) -> bool:
    """Whether news that joins an item is alerted. No flood of lines raises alerts without end."""
    is_allowed = item.alerts < _MAX_ALERTS or is_heavier(matter, item)
    return is_alerted(matter) and item.alert_at is None and is_allowed


def _may_join(matter: Matter, item: InboxItemRow) -> bool:
    if ItemKind.FAILURE in (matter.kind, item.kind):
        # Failed words that the owner wrote or scheduled each keep an item of their own.
        return item.cause == matter.cause and matter.detail is None and item.detail is None
    return item.kind in (ItemKind.QUESTION, ItemKind.PROMISE, ItemKind.URGENT)


def _is_about(item: InboxItemRow, matter: Matter) -> bool:
    if matter.messages:
        return set(matter.messages) <= set(item.messages)
    return item.run is not None and item.run == matter.run


def _weight(kind: str) -> int:
    return _WEIGHTS.get(ItemKind(kind), 0)
