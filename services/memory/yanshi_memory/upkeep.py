"""Memory's part in erasure and the audit. Retention leaves all that it holds."""

from yanshi_contracts.audit import Standing
from yanshi_contracts.erasure import PersonErased
from yanshi_memory.indexes import Indexes
from yanshi_memory.store import erasure
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


def erase(settings: Settings, indexes: Indexes, tx: Tx, erased: PersonErased) -> None:
    erasure.erase(tx, erased)
    erasure.erase_notices(settings, tx, erased)
    indexes.changed(tx)


def standing(indexes: Indexes, tx: Tx) -> Standing:
    return Standing(backlog=indexes.backlog(tx))
