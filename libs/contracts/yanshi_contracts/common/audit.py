"""What the services report about the rules, and the record of the owner's changes."""

from datetime import timedelta

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract, Service

WORTH_A_LOOK = timedelta(days=2)
"""Nothing settles an alert or an `unknown` send, so time does."""


class Gap(Contract):
    """A time in which nothing was heard, because Yanshi was stopped or the machine slept."""

    start: AwareDatetime
    end: AwareDatetime


class BacklogReport(Contract):
    """One service's part of the audit."""

    backlog: int = 0
    violations: tuple[str, ...] = ()
    archived: int = 0
    undecoded: int = 0
    gaps: tuple[Gap, ...] = ()


class Audit(Contract):
    archived: int
    backlog: int
    """0 only when every event is handled and indexed, and every window and send is settled."""
    backlogs: dict[Service, int]
    violations: tuple[str, ...]
    undecoded: int
    """Callbacks that were kept raw because they could not be read."""
    gaps: tuple[Gap, ...]
    """The latest ones, newest first."""


class Change(Contract):
    """A call by which the owner changed something, through the API or the console."""

    at: AwareDatetime
    method: str
    path: str
    """Below `/api/v1`."""
    fields: dict[str, bool | int | float | str | list[str] | None]
    """What the call gave. Free text stands as `…`, and a list as its length.

    A change to many chats has their ids as `chat_ids`.
    """
