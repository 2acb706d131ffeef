"""Memory's part in the audit."""

from yanshi_contracts.common.audit import BacklogReport
from yanshi_memory.index.indexes import Indexes
from yanshi_runtime.database.transaction import Tx


def backlog_report(indexes: Indexes, tx: Tx) -> BacklogReport:
    """Counts the items that an index has yet to be given."""
    return BacklogReport(backlog=indexes.backlog(tx))
