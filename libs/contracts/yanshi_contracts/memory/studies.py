"""Learning from a chat's imported history."""

from pydantic import Field

from yanshi_contracts.common.base import Body, Contract
from yanshi_contracts.common.words import Phrase


class StudyBudget(Body):
    tokens: int = Field(ge=0, le=10**9)
    """What learning may spend from now on. 0 stops it, and a later budget takes it up again."""


class Study(Contract):
    """How far learning from one chat's imported history has come."""

    waiting: int
    tokens_left: int = 0
    tokens_spent: int = 0
    skipped: int = 0
    """Batches that the model refused, or could not answer sensibly."""
    error: str = ""
    """Why it is not going on just now."""
    error_phrase: Phrase | None = None
