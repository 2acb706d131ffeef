"""The record of what the owner changed through the API or the console."""

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract


class Change(Contract):
    at: AwareDatetime
    method: str
    path: str
    """Below `/api/v1`."""
    fields: dict[str, bool | int | float | str | None]
    """What the call gave. Free text stands as `…`, and a list as its length."""
