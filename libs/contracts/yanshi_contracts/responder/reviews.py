"""An evening's review, as the owner writes or corrects it."""

from pydantic import Field

from yanshi_contracts.common.base import Body


class ReviewBody(Body):
    mood: int = Field(ge=1, le=5)
    today_done: str = Field(default="", max_length=1000)
    next_todo: str = Field(default="", max_length=1000)
