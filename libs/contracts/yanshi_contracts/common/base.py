"""The kinds of contract, and the value types that they share."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from yanshi_contracts.common.docstrings import describe_fields
from yanshi_contracts.common.forms import HandWritten
from yanshi_contracts.common.words import Phrase, is_known, verbatim

MAX_ID_CHARS = 200
MAX_IDS = 500
"""How many ids one call may name."""

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARS, pattern=r"^[^\x00]+$")]
SaidAt = Annotated[
    AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))
]
"""A time from outside. One near the ends of the calendar would overflow in another zone."""


class Service(StrEnum):
    INGEST = "ingest"
    JUDGE = "judge"
    RESPONDER = "responder"
    MEMORY = "memory"
    OUTBOX = "outbox"
    CONSOLE = "console"


STATEFUL_SERVICES: tuple[Service, ...] = tuple(
    service for service in Service if service is not Service.CONSOLE
)


class Contract(BaseModel):
    """A model that ignores unknown fields, so that an old reader survives a newer writer."""

    # A process builds validators only for the contracts that it meets.
    model_config = ConfigDict(frozen=True, defer_build=True, json_schema_extra=describe_fields)


class Body(Contract, HandWritten):
    """What a user sends to the API. A misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", defer_build=False)


class Event(Contract):
    """A fact, delivered at least once and in any order. Its subject ends in its version."""

    subject: ClassVar[str]
    consumers: ClassVar[tuple[Service, ...]]


AnswerT = TypeVar("AnswerT", bound=Contract)


class Request(Contract, Generic[AnswerT]):
    """A question to one service. Its subject ends in its version."""

    subject: ClassVar[str]
    answered_by: ClassVar[Service]
    answer: ClassVar[type[Contract]]


ItemT = TypeVar("ItemT")


class Page(Contract, Generic[ItemT]):
    items: list[ItemT]
    next: str | None = None
    """The cursor of the next page, or null on the last."""


class Problem(Contract):
    """The body of every error answer."""

    detail: str
    """The cause, in English."""
    code: str = ""
    """Names the kind of cause. Unlike `detail`, it is not reworded."""
    arguments: dict[str, Any] = {}

    @property
    def phrase(self) -> Phrase:
        """The cause in either language, or `detail` alone where the code is unknown here."""
        return Phrase(self.code, self.arguments) if is_known(self.code) else verbatim(self.detail)
