"""Memory's tables."""

from sqlalchemy import Index
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from yanshi_runtime.database.tables import BIG_INT, json_field, partial_index, serial, table_of

# An item's standing in an index is one of these, or the generation of the index that holds it.
TO_PURGE = -1
WAITING = 0
LEFT_OUT = 2**31 - 1


class Base(SQLModel, registry=registry()):
    pass


class ItemRow(Base, table=True):
    """Anything that can be recalled. Its text never changes, except to be blanked."""

    __tablename__ = "items"
    __table_args__ = (
        Index("items_key", "room", "key", unique=True),
        partial_index("items_by_time", "room", "at_ms", "id", where="type = 'message'"),
        Index("items_indexed", "indexed_as", "id"),
        partial_index("items_embedded", "embedded_as", "id", where="embedded_as IS NOT NULL"),
    )

    id: int | None = serial()
    room: int = Field(sa_type=BIG_INT)
    """The account and the chat as one number, which keeps the indexes small."""
    key: str
    type: str
    account: str
    chat: str
    in_group: bool
    sender: str
    sender_name: str
    from_me: bool
    origin: str
    text: str
    at_ms: int = Field(sa_type=BIG_INT)
    heard_ms: int = Field(sa_type=BIG_INT)
    imported: bool
    sources: list[str] | None = json_field()
    indexed_as: int
    embedded_as: int | None
    """Null while no embedder may see it."""


class NameRow(Base, table=True):
    """A name that someone has had in a chat."""

    __tablename__ = "names"

    room: int = Field(primary_key=True, sa_type=BIG_INT)
    person: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class ChatRow(Base, table=True):
    __tablename__ = "chats"
    __table_args__ = (Index("chats_key", "account", "chat", unique=True),)

    id: int = Field(primary_key=True, sa_type=BIG_INT)
    """Its room."""
    account: str
    chat: str
    version: int = 0
    mode: str | None = None
    persona: str | None = None


class IndexRow(Base, table=True):
    __tablename__ = "indexes"

    name: str = Field(primary_key=True)
    generation: int
    """Raising it makes every item wait to be indexed again."""
    model: str
    size: int


items = table_of(ItemRow)
names = table_of(NameRow)
chats = table_of(ChatRow)
indexes = table_of(IndexRow)
