"""`[coach]` and `[diary]`: when each writes, in the account's time zone."""

from pydantic import Field

from yanshi_runtime.settings.section import Section


class Coach(Section):
    morning_hour: int = Field(default=8, ge=0, le=23)
    """The hour of the morning message, and of Monday's report."""
    evening_hour: int = Field(default=21, ge=0, le=23)
    """The hour at which it asks for the day's review."""


class Diary(Section):
    enabled: bool = True
    """Whether an account with an `owner_chat` gets a diary there each night."""
    hour: int = Field(default=23, ge=0, le=23)
    """When it is written."""
