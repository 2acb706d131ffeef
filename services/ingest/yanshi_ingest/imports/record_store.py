"""Stores the record of each import, and which messages it holds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    delete,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from yanshi_contracts.common.erasure import Act
from yanshi_contracts.ingest.imports import Certainty, ImportStart, ListedImport
from yanshi_ingest.tables import ImportRow, imported_lines, imports, messages
from yanshi_runtime.database.tables import tombstones
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound

_FEWEST_SHARED_TEXTS = 3
_i, _h, _m, _t = imports.c, imported_lines.c, messages.c, tombstones.c
_IS_ERASED = exists().where(
    _t.message == "",
    _t.kind == Act.ERASURE.value,
    _t.account == _i.account,
    _t.person == _i.chat,
    (_t.at >= _i.last_at) | (_t.at >= _i.at),
)


def lock(tx: Tx, account: str, chat: str) -> None:
    """Keeps other replicas off a chat's imported lines and links."""
    tx.lock([f"imports {account} {chat}"])


def is_held(by: int | None = None) -> ColumnElement[bool]:
    """Returns the condition that this import, or any, holds a row of `messages`."""
    holders = imported_lines.alias().c
    held = exists().where(holders.message == _m.seq).correlate(messages)
    return held if by is None else held.where(holders.held_by == by)


def listed(**columns: Any) -> ListedImport:
    return ListedImport(id=str(columns["seq"]), is_loose=not columns["fingerprint"], **columns)


def listing(account: str, chat: str | None = None) -> Select[*tuple[Any, ...]]:
    """Returns the query for the imports that hold lines: all, or those in or moved from a chat."""
    shown = select(imports).where(_i.account == account, _i.lines > 0, ~_IS_ERASED)
    return shown.where(or_(_i.chat == chat, _i.moved_from == chat)) if chat else shown


def get(tx: Tx, account: str, id: int) -> ImportRow:
    if record := tx.row_as(ImportRow, select(imports).filter_by(account=account, seq=id)):
        return record
    raise NotFound("ingest.imports.no_import")


def in_chat(tx: Tx, account: str, chat: str) -> Sequence[ImportRow]:
    return tx.rows_as(ImportRow, select(imports).filter_by(account=account, chat=chat))


def erased_chat(tx: Tx, account: str, fingerprint: str) -> str | None:
    """Returns the chat of an erased person that these very lines were imported into."""
    same = select(_i.chat).filter_by(account=account, fingerprint=fingerprint)
    chat: str | None = tx.scalar(same.where(_IS_ERASED))
    return chat


def last_erasure(tx: Tx, account: str) -> datetime | None:
    of_people = select(_t.at).where(_t.message == "", _t.account == account, _t.person != "")
    at: datetime | None = tx.scalar(of_people.order_by(_t.at.desc()).limit(1))
    return at


def open_record(tx: Tx, account: str, start: ImportStart, at: datetime) -> ImportRow:
    """Returns the chat's import with this fingerprint, which is made if there is none."""
    key = {"account": account, "chat": start.chat, "fingerprint": start.fingerprint}
    about = {"file": start.file, "marks_own": start.marks_own, "has_ids": start.has_ids}
    state = {"at": at, "lines": 0, "finished": False, "moved_from": ""}
    tx.insert_new(imports, [{**key, **about, **state, "certainty": start.certainty.value}])
    [record] = tx.rows_as(ImportRow, select(imports).filter_by(**key))
    note_certainty(tx, record.seq, start.certainty)
    return record


def open_loose(tx: Tx, account: str, chat: str, at: datetime) -> ImportRow:
    """Returns the import that holds the chat's lines that came with no record of a file."""
    start = ImportStart.model_construct(
        chat=chat,
        file="",
        fingerprint="",
        certainty=Certainty.CHOSEN,
        marks_own=False,
        has_ids=False,
    )
    return open_record(tx, account, start, at)


def note_certainty(tx: Tx, id: int, certainty: Certainty) -> None:
    """Raises an import's certainty. Loose lines may mix talks, so they never gain any."""
    if certainty is not Certainty.CHOSEN:
        open_to_doubt = (_i.fingerprint != "", _i.certainty != Certainty.CERTAIN.value)
        tx.execute(
            update(imports).where(_i.seq == id, *open_to_doubt).values(certainty=certainty.value)
        )


def note_moved_from(tx: Tx, id: int, chat: str) -> None:
    first_move = (_i.seq == id, _i.moved_from == "", _i.chat != chat)
    tx.execute(update(imports).where(*first_move).values(moved_from=chat))


def note_batch(tx: Tx, record: ImportRow, times: Sequence[datetime], *, is_last: bool) -> None:
    """Widens the period that an import covers."""
    ends = [*times, *filter(None, (record.first_at, record.last_at))]
    state = {"first_at": min(ends), "last_at": max(ends), "finished": record.finished or is_last}
    tx.execute(update(imports).where(_i.seq == record.seq).values(state))


def hold(tx: Tx, id: int, *which: ColumnElement[bool]) -> None:
    """Has an import hold the messages that meet the conditions."""
    new = select(literal(id), _m.seq).where(*which, ~is_held(id))
    statement = insert(imported_lines).from_select(["held_by", "message"], new)
    _count(tx, id, tx.execute(statement.execution_options(preserve_rowcount=True)).rowcount)


def share(tx: Tx, id: int, seqs: Sequence[int]) -> None:
    """Has an import hold those of the messages that another holds. No live message is held."""
    if seqs:
        hold(tx, id, _m.seq.in_(seqs), is_held())


def let_go(tx: Tx, id: int, seqs: Sequence[int]) -> None:
    gone = tx.execute(delete(imported_lines).where(_h.held_by == id, _h.message.in_(seqs)))
    _count(tx, id, -gone.rowcount)


def some_held(tx: Tx, id: int, limit: int) -> list[int]:
    return [row.message for row in tx.rows(select(_h.message).where(_h.held_by == id).limit(limit))]


def remove(tx: Tx, id: int) -> None:
    tx.execute(delete(imports).where(_i.seq == id))


def of_one_talk(tx: Tx, record: ImportRow) -> list[ImportRow]:
    """Returns the import, and all that are joined to it by more than a stray shared line."""
    tx.expect_slow()
    others = {row.seq: row for row in in_chat(tx, record.account, record.chat) if row.fingerprint}
    others.pop(record.seq, None)
    also = imported_lines.alias("also").c
    found = [record]
    for each in found:
        if not (others and each.fingerprint):
            break
        sharing = (
            select(also.held_by)
            .where(_h.held_by == each.seq, also.message == _h.message, also.held_by + 0 != each.seq)
            .where(_m.seq == _h.message)
            .group_by(also.held_by)
            .having(func.count(_m.text.distinct()) >= _FEWEST_SHARED_TEXTS)
        )
        found += [others.pop(id) for (id,) in tx.rows(sharing) if id in others]
    return found


def _count(tx: Tx, id: int, lines: int) -> None:
    if lines:
        tx.execute(update(imports).where(_i.seq == id).values(lines=_i.lines + lines))
