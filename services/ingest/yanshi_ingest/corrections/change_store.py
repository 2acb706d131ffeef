"""Deletes, moves and corrects imported messages. No statement here can reach a live one."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, false, or_, select, update

from yanshi_contracts.ingest.history import MADE_UP_ID, MAX_IMPORT_LINES, Speaker
from yanshi_contracts.ingest.messages import Origin
from yanshi_ingest.archive import size_store
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.imports import record_store
from yanshi_ingest.imports.record_store import is_held
from yanshi_ingest.tables import ImportRow, MessageRow, contacts, messages
from yanshi_runtime.database.transaction import Tx

LINES_AT_ONCE = 4000
_MOVED_AT_ONCE = 1000
_m, _c = messages.c, contacts.c


Condition = ColumnElement[bool]


class Changed(NamedTuple):
    seq: int
    id: str


def delete_unheld(tx: Tx, account: str, chat: str, seqs: Sequence[int] | None) -> list[str]:
    """Deletes imported messages that no import holds: these, or some. Returns their ids."""
    # An erased line keeps its key, so that it cannot come back.
    unheld = select(_m.seq).where(*_imported(account, chat), ~is_held()).correlate(None)
    some = unheld.limit(LINES_AT_ONCE) if seqs is None else unheld.where(_m.seq.in_(seqs))
    ids = [row.id for row in tx.rows(delete(messages).where(_m.seq.in_(some)).returning(_m.id))]
    size_store.note_change(tx, -len(ids))
    return ids


def drop_chat_name(tx: Tx, account: str, chat: str) -> None:
    """Deletes the name of a chat that has no message left, which an import must have given it."""
    if not tx.scalar(select(exists().where(_m.account == account, _m.chat == chat))):
        tx.execute(delete(contacts).filter_by(account=account, chat=ITSELF, id=chat, remark=""))


def next_to_move(tx: Tx, record: ImportRow, since: datetime) -> Sequence[MessageRow]:
    """Returns an import's next lines by time, up to the end of a minute."""
    tx.expect_slow()
    held = select(messages).where(*_imported(record.account, record.chat), is_held(record.seq))
    held = held.where(_m.at >= since).order_by(_m.at, _m.seq)
    if last := tx.row_as(MessageRow, held.offset(_MOVED_AT_ONCE).limit(1)):
        held = held.where(_m.at < last.at.replace(second=0) + timedelta(minutes=1))
    return tx.rows_as(MessageRow, held.limit(MAX_IMPORT_LINES))


def move_erased(tx: Tx, record: ImportRow, to: ImportRow) -> None:
    """Moves the blank rows of erased lines, which keep those lines out of the new chat too."""
    there = messages.alias("there").c
    is_taken = exists().where(there.account == to.account, there.chat == to.chat, there.id == _m.id)
    blank = (_m.account == record.account, _m.erased_at.is_not(None), is_held(record.seq))
    tx.execute(
        update(messages).where(*blank, _m.chat == record.chat, ~is_taken).values(chat=to.chat)
    )
    record_store.hold(tx, to.seq, *blank, _m.chat == to.chat)


def held_by_any(records: Sequence[ImportRow]) -> Condition:
    return or_(false(), *(is_held(record.seq) for record in records))


def known_by_name_alone(records: Sequence[ImportRow]) -> Condition:
    """Returns the condition that no file of these imports gave a message's sender an id."""
    from_files = [record for record in records if record.fingerprint]
    by_name = held_by_any(from_files) | (is_held() & _m.id.startswith(MADE_UP_ID))
    return by_name & ~held_by_any([record for record in records if record.has_ids])


def give_lines(
    tx: Tx,
    account: str,
    chat: str,
    old: tuple[str, str],
    new: Speaker,
    only: Condition,
    after_seq: int,
) -> Sequence[Changed]:
    """Gives the next lines that are stored under a sender and a name to another speaker."""
    sender, name = old
    theirs = select(_m.seq).where(*_imported(account, chat), _m.seq > after_seq, only)
    theirs = theirs.where(_m.sender == sender, _m.sender_name == name)
    some = theirs.order_by(_m.seq).limit(LINES_AT_ONCE).correlate(None)
    origin = Origin.OWNER if new.mine else Origin.OTHER
    values = {
        "sender": new.id,
        "sender_name": new.name,
        "from_me": new.mine,
        "origin": origin.value,
    }
    given = update(messages).where(_m.seq.in_(some)).values(values)
    return tx.rows_as(Changed, given.returning(_m.seq, _m.id))


def _imported(account: str, chat: str) -> tuple[Condition, ...]:
    return _m.account == account, _m.chat == chat, _m.imported, _m.erased_at.is_(None)
