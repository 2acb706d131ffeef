"""The record of a model call."""

from typing import Any

from pydantic import AwareDatetime

from yanshi_contracts.base import Contract


class ModelCall(Contract):
    role: str
    model: str
    at: AwareDatetime
    took_ms: int
    messages: tuple[dict[str, Any], ...]
    """The request, as it was sent."""
    answer: str | None = None
    """As it came, with any reasoning."""
    error: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    late: bool = False
    """Its worker had lost the turn by then, so it is evidence and nothing more."""
