"""What may be told of a payload that could not be read."""

from typing import Any

from yanshi_contracts.common.base import Contract


class UnreadPayload(Contract):
    reason: str
    shape: Any
    """Its fields, with every name, id and word replaced."""
