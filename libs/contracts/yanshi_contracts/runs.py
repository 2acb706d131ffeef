"""A whole run, as the console puts it together from three services."""

from yanshi_contracts.sends import Send
from yanshi_contracts.turns import JudgedRun


class RunInFull(JudgedRun):
    draft: tuple[str, ...]
    sends: tuple[Send, ...]
