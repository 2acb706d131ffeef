"""Takes a chat's imported history out again, so that it can be imported with better answers."""

from functools import partial

from sqlalchemy import delete, select

from yanshi_contracts.ingest.history import ImportUndone, NameLinked
from yanshi_contracts.ingest.messages import HistoryArchived
from yanshi_ingest.archive import size_store
from yanshi_ingest.imports import link_store
from yanshi_ingest.tables import links, messages, unannounced
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.service.idle import wait_for_idle_loop

_LINES_AT_ONCE = 4000
_IDS_IN_AN_EVENT = 500
_MEMORY_TIMEOUT_S = 30
_SUBJECTS = [kind.subject for kind in (HistoryArchived, NameLinked, ImportUndone)]

_m = messages.c


async def undo(context: ServiceContext, account: str, chat: str) -> int:
    """Each step waits for memory, or a line on its way there could arrive after its removal."""
    await context.database.write(partial(_stop_announcing, account, chat))
    removed, last = 0, None
    while last != 0:
        await context.handled(journal.c.subject.in_(_SUBJECTS), timeout_s=_MEMORY_TIMEOUT_S)
        await wait_for_idle_loop()
        last = await context.database.write(partial(_remove_some, context, account, chat))
        removed += last
    return removed


def _stop_announcing(account: str, chat: str, tx: Tx) -> None:
    tx.lock(["announce"])
    tx.execute(delete(unannounced).filter_by(account=account, chat=chat))


def _remove_some(context: ServiceContext, account: str, chat: str, tx: Tx) -> int:
    tx.expect_slow()
    tx.lock([link_store.lock_of(account, chat)])
    # An erased line keeps its key, so that it cannot come back.
    imported = (_m.account == account, _m.chat == chat, _m.imported, _m.erased_at.is_(None))
    some = select(_m.seq).where(*imported).limit(_LINES_AT_ONCE).correlate(None)
    ids = [id for (id,) in tx.rows(delete(messages).where(_m.seq.in_(some)).returning(_m.id))]
    size_store.note_change(tx, -len(ids))
    if not ids:
        tx.execute(delete(links).filter_by(account=account, chat=chat))
    place = {"account": account, "chat": chat, "at": context.clock.now()}
    parts = (
        ids[start : start + _IDS_IN_AN_EVENT] for start in range(0, len(ids), _IDS_IN_AN_EVENT)
    )
    context.journal.emit(tx, [ImportUndone.model_validate(place | {"ids": part}) for part in parts])
    return len(ids)
