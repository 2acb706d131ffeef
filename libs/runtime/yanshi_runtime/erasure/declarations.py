"""How a table declares whose words it holds, from which its erasure and retention follow."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2s
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    Date,
    Integer,
    Table,
    and_,
    delete,
    false,
    or_,
    select,
    update,
)

from yanshi_contracts.common.erasure import ANONYMOUS, Act, WordsWithdrawn
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.settings.root import Settings

Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Words:
    """A table with people's words. It needs an `account` column to name `people`."""

    table: Table
    text: Mapping[str, Any] | None
    """Each text column and its blank value, or None to delete the row. A row counts as blank
    once the first of these columns is."""
    people: Sequence[str]
    """The columns that say whose words a row holds: an id, or JSON that holds ids."""
    expires_by: str | None
    """The column by which `retention_days` is counted, or None to keep a row for good."""
    acts: Collection[Act] = (Act.ERASURE,)
    """The acts that take a row's words away."""
    message: str | None = None
    """The column with a message's id, or JSON with several, for an act that names one."""
    heard_at: str | None = None
    """The column that dates the words. Those from after an act are spared."""
    only: Sequence[Condition] = ()
    """Narrows the rows that this declaration is about."""
    clear_with: Callable[[Tx, Condition], object] | None = None
    """Replaces the plain update or delete, where rows of other tables go too."""

    def rows_for(self, settings: Settings, act: WordsWithdrawn) -> Condition | None:
        """Returns the rows that the act takes, or None if it takes none."""
        c = self.table.c
        if act.kind not in self.acts:
            return None
        if act.message and self.message:
            ids = c[self.message]
            is_list = isinstance(ids.type, JSON)
            named = json_contains(ids, act.message) if is_list else ids == act.message
            return and_(c.account == act.account, c.chat == act.chat, named)
        if not (act.person and self.people):
            return None
        theirs = or_(*(_names(settings, act, self.table, name) for name in self.people))
        if self.heard_at is None:
            return and_(theirs, *self.only)
        return and_(theirs, c[self.heard_at] <= _as_stored(c[self.heard_at], act.at), *self.only)

    def rows_before(self, cutoff: datetime) -> Condition | None:
        """Returns the rows that retention has yet to clear, or None if the table keeps its rows."""
        if self.expires_by is None:
            return None
        dated = self.table.c[self.expires_by]
        old = and_(dated < _as_stored(dated, cutoff), *self.only)
        if self.text is None:
            return old
        name, blank = next(iter(self.text.items()))
        column = self.table.c[name]
        return and_(old, column.is_not(None) if blank is None else column != blank)

    def clear(self, tx: Tx, rows: Condition) -> None:
        if self.clear_with is not None:
            self.clear_with(tx, rows)
        elif self.text is None:
            tx.execute(delete(self.table).where(rows))
        else:
            tx.execute(update(self.table).where(rows).values(dict(self.text)))


@dataclass(frozen=True)
class ListedByChat:
    """A table whose rows outlive an erasure, and are listed with their `chat`.

    A private chat has its person's id, so an erasure moves the rows to an anonymous chat.
    """

    table: Table
    messages: Sequence[str] = ()
    """The columns with a message's id, or a list of them. Such an id may begin with its chat's."""

    def rows_for(self, act: WordsWithdrawn) -> Condition | None:
        if not act.erases_person:
            return None
        return and_(self.table.c.account == act.account, self.table.c.chat == act.person)

    def move(self, act: WordsWithdrawn, tx: Tx, rows: Condition) -> None:
        chat = anonymous_chat(act.account, act.person, act.at)
        for name in self.messages:
            self._rename_messages(tx, rows, name, act.person, chat)
        tx.execute(update(self.table).where(rows).values(chat=chat))

    def _rename_messages(self, tx: Tx, rows: Condition, name: str, old: str, new: str) -> None:
        key, column = next(iter(self.table.primary_key)), self.table.c[name]
        for row, ids in tx.rows(select(key, column).where(rows, column.is_not(None))):
            renamed = (
                moved_message(ids, old, new)
                if isinstance(ids, str)
                else [moved_message(id, old, new) for id in ids]
            )
            if renamed != ids:
                tx.execute(update(self.table).where(key == row).values({name: renamed}))


@dataclass(frozen=True)
class Exempt:
    """A table that needs no rule: it holds nobody's words, or other code takes them away."""

    table: Table
    why: str


Declaration = Words | ListedByChat | Exempt


def listed_chat(tx: Tx, account: str, chat: str, since: datetime) -> str:
    """Returns the chat to list a record under: an anonymous one, if its own was erased since."""
    erased_at = Tombstones.load(tx).erased_at.get((account, chat))
    return anonymous_chat(account, chat, erased_at) if erased_at and erased_at >= since else chat


def anonymous_chat(account: str, person: str, erased_at: datetime) -> str:
    """Returns the id under which an erased person's runs and sends stay, alike in each service."""
    named = f"{account}\n{person}\n{erased_at.timestamp()}"
    return f"{ANONYMOUS}-{blake2s(named.encode(), digest_size=6).hexdigest()}"


def moved_message(id: str, old_chat: str, new_chat: str) -> str:
    """Returns a message's id once its chat has moved. Only one like `CHAT:NUMBER` changes."""
    return new_chat + id.removeprefix(old_chat) if id.startswith(f"{old_chat}:") else id


def erasure_scope(settings: Settings, act: WordsWithdrawn, table: Table) -> Condition:
    """Returns the rows that an act looks at: those of its scope, and of the owner's chat."""
    c = table.c
    if act.chat:
        return and_(c.account == act.account, c.chat == act.chat) if "chat" in c else false()
    home = settings.owner_chat_of(act.account)
    if home is None or home[0] == act.account or "chat" not in c:
        return c.account == act.account
    return or_(c.account == act.account, and_(c.account == home[0], c.chat == home[1]))


def _names(settings: Settings, act: WordsWithdrawn, table: Table, name: str) -> Condition:
    column = table.c[name]
    if isinstance(column.type, JSON):
        return and_(erasure_scope(settings, act, table), json_contains(column, act.person))
    # What the same id said itself on another account is not this act's to take.
    return false() if act.chat else and_(table.c.account == act.account, column == act.person)


def _as_stored(column: ColumnElement[Any], moment: datetime) -> object:
    if isinstance(column.type, Integer):
        return round(moment.timestamp() * 1000)
    return moment.date() if isinstance(column.type, Date) else moment
