"""What a check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    subject: str
    words: str
    """For anything but `ok`, the cause and the cure."""
