"""The accounts of the settings file, as the API lists them."""

from yanshi_contracts.common.base import Contract


class ListedAccount(Contract):
    name: str
    endpoint: str
    timezone: str
    owner_chat: str | None
    """`ACCOUNT/CHAT`."""
