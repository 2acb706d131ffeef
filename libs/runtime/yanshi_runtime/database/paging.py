"""Reads a list one page at a time, by its `seq` column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Select

from yanshi_contracts.common.base import Page
from yanshi_runtime.database.transaction import Tx

T = TypeVar("T")


@dataclass(frozen=True)
class PageWanted:
    limit: int
    after: int
    """The last `seq` of the page before, or 0."""
    newest_first: bool

    def page(self, tx: Tx, query: Select[*tuple[Any, ...]], item: Callable[..., T]) -> Page[T]:
        """Returns one page of `query`, which selects `seq` and the fields of `item`."""
        seq = query.selected_columns.seq
        if self.after:
            query = query.where(seq < self.after if self.newest_first else seq > self.after)
        rows = tx.rows(
            query.order_by(seq.desc() if self.newest_first else seq).limit(self.limit + 1)
        )
        shown = rows[: self.limit]
        following = str(shown[-1].seq) if len(rows) > self.limit else None
        return Page(items=[item(**row._mapping) for row in shown], next=following)
