"""The responder's tables."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from yanshi_runtime.database.tables import Leased, due_index, json_field, partial_index, table_of


class Base(SQLModel, registry=registry()):
    pass


class TurnRow(Base, Leased, table=True):
    """A granted turn. It is a job until its reply is written."""

    __tablename__ = "turns"
    __table_args__ = (
        partial_index("turns_with_text", "opened_at", where="people IS NOT NULL"),
        due_index("turns"),
    )

    id: str = Field(primary_key=True)
    """The run's."""
    account: str
    opened_at: datetime
    granted: str | None
    """The event, as JSON, until the turn is finished. The judge keeps the snapshot."""
    people: list[str] | None = json_field()
    """Whose words this row and its calls hold."""
    draft: list[str] | None = json_field()
    gate: list[str] | None = json_field()


class CallsRow(Base, table=True):
    """The model calls of one worker on one turn."""

    __tablename__ = "calls"

    run: str = Field(primary_key=True)
    fence: int = Field(primary_key=True)
    calls: list[dict[str, Any]] = json_field()


turns = table_of(TurnRow)
calls = table_of(CallsRow)
