"""Turns the names that the owner typed into circles and chats. It never guesses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from yanshi_contracts.ingest.lookups import FoundChat
from yanshi_contracts.judge.owner.about import CIRCLE, EVERYONE
from yanshi_judge.about.reading import Audience
from yanshi_judge.chats.store import ChatKey

_AND = re.compile("和|跟|与|还有")


@dataclass(frozen=True)
class Hearers:
    everyone: bool = False
    circles: Mapping[str, int] = field(default_factory=dict)
    """Each with the number of its chats."""
    chats: Sequence[FoundChat] = ()
    is_undecided: bool = False
    """The owner has yet to say who may hear, so nobody does."""
    unclear: str = ""
    """A name that fits no circle and no single chat."""

    @property
    def is_secret(self) -> bool:
        """The owner said that nobody may hear."""
        return not (self.is_undecided or self.everyone or self.circles or self.chats)

    def of(self, account: str, owner_chat: ChatKey) -> tuple[str, ...]:
        """Returns the audience as that account's statement stores it.

        A secret is for the owner's own chat, so that it no longer waits for an audience.
        """
        if self.is_secret:
            return (owner_chat[1],) if account == owner_chat[0] else ()
        if self.everyone:
            return (EVERYONE,)
        own = (chat.id for chat in self.chats if chat.account == account)
        return (*(CIRCLE + name for name in self.circles), *own)


def parts_of(name: str) -> list[str]:
    """Returns the names in `家人和阿林`."""
    return [part for part in _AND.split(name) if part][:5]


def resolve(
    audience: Audience | None, circles: Mapping[str, int], found: Mapping[str, Sequence[FoundChat]]
) -> Hearers:
    """Returns who hears, given the circles and the chats with each name. One doubt stops all."""
    if audience is None:
        return Hearers(is_undecided=True)

    def is_clear(name: str) -> bool:
        return name in circles or len(found.get(name, ())) == 1

    names = [
        name
        for typed in audience.names
        for name in ([typed] if is_clear(typed) else parts_of(typed) or [typed])
    ]
    if unclear := next((name for name in names if not is_clear(name)), ""):
        return Hearers(is_undecided=True, unclear=unclear)
    return Hearers(
        everyone=audience.everyone,
        circles={name: circles[name] for name in names if name in circles},
        chats=[found[name][0] for name in names if name not in circles],
    )
