"""About the owner: the few statements that are always in a prompt."""

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract


class Told(Contract):
    """A statement, as a chat of its audience has it."""

    text: str
    until: AwareDatetime | None = None
