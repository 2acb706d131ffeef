"""Who is who, as code guesses it from history and remarks, for the owner to confirm."""

from yanshi_contracts.common.base import Contract


class Proposal(Contract):
    """No prompt has any of this until the owner confirms it."""

    chat: str
    name: str
    """The owner's remark, or else what the chat calls itself."""
    in_group: bool
    messages: int
    relation: str = ""
    """One of a fixed few words, and never the remark itself."""
    calls_them: str = ""
    """How the owner's own lines address the person."""
    closeness: int | None = None
    circle: str = ""
