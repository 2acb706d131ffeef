"""The owner's chat may be on another account, and still speak of this one's people."""

from yanshi_runtime.settings.root import Settings


def accounts_of(settings: Settings, owner_chat: tuple[str, str]) -> list[str]:
    """Returns the accounts whose owner talks in this chat."""
    return [name for name in settings.accounts if settings.owner_chat_of(name) == owner_chat]
