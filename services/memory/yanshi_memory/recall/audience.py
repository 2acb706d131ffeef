"""Who may recall what: once as the index's filter, and once as the check on what comes back."""

from functools import lru_cache
from hashlib import blake2b
from typing import Protocol

PUBLIC = ""
"""The chat of what the owner has made known to every chat of an account."""
MESSAGE = "message"


class Placed(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def account(self) -> str: ...
    @property
    def chat(self) -> str: ...
    @property
    def in_group(self) -> bool: ...
    @property
    def sender(self) -> str: ...


def may_recall(account: str, chat: str, item: Placed, *, in_group: bool) -> bool:
    """A private chat has its person's id, and also gets what that person said in groups."""
    return item.account == account and (
        item.chat == chat
        or (item.chat == PUBLIC and item.type != MESSAGE)
        or (not in_group and item.in_group and item.sender == chat)
    )


def chat_key_of(account: str, chat: str) -> int:
    """Returns the number that stands for a chat in the index, and in the column `room`."""
    return _number("chat", account, chat)


def speaker_key_of(account: str, person: str) -> int:
    """Returns the number under which the index files what a person said in groups."""
    return _number("voice", account, person)


def scopes_of(item: Placed) -> list[int]:
    scopes = [chat_key_of(item.account, item.chat)]
    if item.in_group:
        scopes.append(speaker_key_of(item.account, item.sender))
    return scopes if item.type == MESSAGE else _memory_scopes_for(scopes)


def message_scopes(account: str, chat: str) -> list[int]:
    return [chat_key_of(account, chat), speaker_key_of(account, chat)]


def memory_scopes(account: str, chat: str) -> list[int]:
    return _memory_scopes_for([*message_scopes(account, chat), chat_key_of(account, PUBLIC)])


def _memory_scopes_for(scopes: list[int]) -> list[int]:
    """Memories and notes are searched apart, so that a million messages cannot crowd them out."""
    return [-scope for scope in scopes]


@lru_cache(maxsize=4096)
def _number(*parts: str) -> int:
    return int.from_bytes(blake2b("\0".join(parts).encode(), digest_size=8).digest()) >> 1
