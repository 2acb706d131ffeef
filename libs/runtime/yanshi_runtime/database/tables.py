"""Helpers for declaring tables, and the tables that every service has."""

from datetime import datetime
from typing import Any, cast

from sqlalchemy import BigInteger, ColumnElement, Index, Integer, Table, Text, false, func, text
from sqlalchemy import cast as sql_cast
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import registry
from sqlalchemy.schema import CreateIndex
from sqlalchemy.types import JSON
from sqlmodel import Field, SQLModel

from yanshi_runtime.database.transaction import dump_json

# SQLite numbers rows by itself only in a column spelt INTEGER, which is 64-bit there.
BIG_INT: Any = BigInteger().with_variant(Integer, "sqlite")
JSON_VALUE: Any = JSON(none_as_null=True)


def serial() -> Any:
    """A primary key that grows with each row, and that lists are paged by."""
    return Field(default=None, primary_key=True, sa_type=BIG_INT)


def json_field() -> Any:
    return Field(sa_type=JSON_VALUE)


def table_of(model: type[SQLModel]) -> Table:
    """Returns the model's Core table, for statements: the ORM costs 50 times more a row."""
    return cast(Table, vars(model)["__table__"])


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where))


@compiles(CreateIndex, "postgresql")
def _with_the_same_condition(create: CreateIndex, compiler: Any, **options: Any) -> str:
    """Makes an index as partial as on SQLite. `postgresql_where` would load that dialect always."""
    index = create.element
    if (condition := index.dialect_options["sqlite"]["where"]) is not None:
        index.dialect_options["postgresql"]["where"] = condition
    return str(compiler.visit_create_index(create, **options))


def json_contains(column: ColumnElement[Any], value: str) -> ColumnElement[bool]:
    """Whether a JSON column holds this exact string. Not LIKE, which ignores case on SQLite."""
    as_text = sql_cast(column, Text)
    return func.replace(as_text, dump_json(value), "") != as_text


class Columns(SQLModel):
    """What every table's model derives from. Rows are never validated, so no validator is built."""

    model_config = SQLModel.model_config | {"defer_build": True}


class Leased(Columns):
    """A row that is also a job. Its table needs a unique `id`, and `due_index`."""

    due_at: datetime | None = None
    """When to work on it, or null when there is nothing to do."""
    lease_until_ms: int = Field(default=0, sa_type=BIG_INT)
    """By the database's clock, so that replicas need not agree on the time."""
    fence: int = 0
    """Raised by each claim, so a worker that stalled holds an old number."""


def due_index(table: str) -> Index:
    return partial_index(f"{table}_due", "due_at", "lease_until_ms", where="due_at IS NOT NULL")


class RuntimeRow(Columns, registry=registry()):
    pass


class JournalRow(RuntimeRow, table=True):
    """A batch of events that some consumer may not have handled yet."""

    __tablename__ = "journal"
    # The relay remembers rows by number, so none is used twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    seq: int | None = serial()
    subject: str
    payload: bytes


class SetAsideRow(RuntimeRow, table=True):
    """An event or a job that can never be handled."""

    __tablename__ = "set_aside"

    key: str = Field(primary_key=True)
    what: str
    error: str
    payload: str
    at: datetime
    retrying: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    """The event was not acknowledged, so it is delivered again until it is handled."""


class TombstoneRow(RuntimeRow, table=True):
    """An act of privacy. `WordsWithdrawn` explains the fields."""

    __tablename__ = "tombstones"
    __table_args__ = (Index("tombstones_finished", "finished_at"),)

    message: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    person: str = Field(primary_key=True)
    memory: str = Field(primary_key=True)
    at: datetime
    finished_at: datetime | None
    """When this service had cleared its tables."""


class MarkRow(RuntimeRow, table=True):
    """A named moment, such as that of the last restore."""

    __tablename__ = "marks"

    name: str = Field(primary_key=True)
    at: datetime


class ChangeRow(RuntimeRow, table=True):
    """A call to the API that changed something."""

    __tablename__ = "changes"

    seq: int | None = serial()
    at: datetime
    method: str
    path: str
    fields: dict[str, Any] = json_field()


changes = table_of(ChangeRow)
journal = table_of(JournalRow)
set_aside = table_of(SetAsideRow)
tombstones = table_of(TombstoneRow)
marks = table_of(MarkRow)
