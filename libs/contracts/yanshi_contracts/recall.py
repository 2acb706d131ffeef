"""What the twin knows: the contracts that memory owns."""

from typing import ClassVar, Literal

from pydantic import AwareDatetime, Field

from yanshi_contracts.base import Contract, Request, Service


class Recalled(Contract):
    id: str
    type: Literal["message", "memory"]
    text: str
    score: float
    chat: str
    """Where it came from."""
    sender: str
    sender_name: str
    at: AwareDatetime


class Recollection(Contract):
    items: tuple[Recalled, ...] = ()
    """Best first."""
    partial: bool = False
    """Part of the search could not be made, so a missing item proves nothing."""


class Recall(Request[Recollection]):
    """What may this chat recall about this text?"""

    subject: ClassVar[str] = "yanshi.request.recall.v1"
    answered_by: ClassVar[Service] = Service.MEMORY
    answer: ClassVar[type[Contract]] = Recollection

    account: str
    chat: str
    query: str
    k: int = Field(ge=1, le=100)
    exclude: tuple[str, ...] = ()
    """Ids of this chat's messages that the asker already has."""
