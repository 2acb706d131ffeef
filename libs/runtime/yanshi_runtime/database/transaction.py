"""What a store can do inside one transaction, the same on both databases."""

import importlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast

from pydantic_core import to_json
from sqlalchemy import (
    Connection,
    Executable,
    FromClause,
    Insert,
    Row,
    Table,
    func,
    select,
    text,
)

from yanshi_runtime.database.sqlite.prepared import prepared
from yanshi_runtime.telemetry.logs import Log

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
Values = Mapping[str, Any]

_LOCK = text(
    "SELECT pg_advisory_xact_lock(key) FROM (SELECT DISTINCT"
    " hashtextextended(current_schema() || name, 0) AS key"
    " FROM unnest(CAST(:names AS text[])) AS name ORDER BY key) AS keys"
)
_LOCK_SHARED = text(
    "SELECT pg_advisory_xact_lock_shared(hashtextextended(current_schema() || :name, 0))"
)

log = Log("yanshi.database")


def dump_json(value: object) -> str:
    return to_json(value).decode()


@cache
def _require_columns(kind: type, columns: tuple[str, ...]) -> None:
    fields = getattr(kind, "model_fields", None) or kind.__annotations__
    if missing := set(fields).difference(columns):
        raise TypeError(f"The query for {kind.__name__} does not select {sorted(missing)}")


class Result(NamedTuple):
    rows: Sequence[AnyRow]
    rowcount: int


class NotQuick(Exception):
    """Raised to have slow work run again on its own, where it holds up nothing else."""


class NeedsSync(Exception):
    """The work is to be run again, in a transaction whose commit waits for the disk."""


class Tx:
    """One transaction. Work may share it with other work, and be run again if that fails.

    So it changes nothing but the database, and leaves the rest to `after_commit`. It may run on
    the event loop or on a thread, so what takes long must be SQL, and not Python.
    """

    def __init__(
        self, connection: Connection, *, must_be_quick: bool = False, syncs: bool = True
    ) -> None:
        self.connection = connection
        self._must_be_quick = must_be_quick
        self._syncs = syncs
        self._dialect = connection.dialect.name
        self._driver: Any = connection.connection.driver_connection
        self._last_steps: dict[Hashable, Callable[[Tx], None]] = {}
        self.shared: dict[Hashable, Any] = {}
        """For what is worked out once a transaction."""
        self._callbacks: list[Callable[[], None]] = []

    def execute(
        self, statement: Executable, values: Values | Sequence[Values] | None = None
    ) -> Result:
        """Runs a statement. Build a hot one once, with `bindparam`: building is the dearer part."""
        if self._dialect == "sqlite":
            batch = [values] if isinstance(values, Mapping) else values or [{}]
            if quick := prepared(statement, self.connection.dialect, tuple(batch[0])):
                return Result(*quick.run(self._driver, batch))
        result = self.connection.execute(statement, values)
        return Result(result.all() if result.returns_rows else (), result.rowcount)

    def rows(self, statement: Executable, **values: Any) -> Sequence[AnyRow]:
        return self.execute(statement, values).rows

    def row(self, statement: Executable, **values: Any) -> AnyRow | None:
        return next(iter(self.execute(statement, values).rows), None)

    def rows_as(self, kind: Callable[..., T], statement: Executable, **values: Any) -> Sequence[T]:
        """Returns the rows, typed as `kind`: a table's model, or a protocol for some columns.

        The rows are not converted, which would cost more than the query. Read them by name.
        `kind` is a class; it is typed as a callable since mypy refuses a protocol for a `type`.
        """
        rows = self.execute(statement, values).rows
        if rows:
            _require_columns(cast(type, kind), rows[0]._fields)
        return cast(Sequence[T], rows)

    def row_as(self, kind: Callable[..., T], statement: Executable, **values: Any) -> T | None:
        return next(iter(self.rows_as(kind, statement, **values)), None)

    def scalar(self, statement: Executable, **values: Any) -> Any:
        rows = self.execute(statement, values).rows
        return rows[0][0] if rows else None

    def count(self, table: FromClause, *conditions: Any) -> int:
        return int(self.scalar(select(func.count()).select_from(table).where(*conditions)))

    def insert_new(self, table: Table, rows: Sequence[Values], *returning: str) -> Sequence[AnyRow]:
        """Insert the rows whose keys are not taken, and return these columns of them."""
        return self.execute(_insert_new(self._dialect, table, returning), rows).rows if rows else ()

    def upsert(self, table: Table, rows: Sequence[Values]) -> None:
        """Insert, or where the primary key is taken, update the given columns."""
        if rows:
            self.execute(_upsert(self._dialect, table, tuple(rows[0])), rows)

    def expect_slow(self) -> None:
        """Moves the work off the quick path at once. Call it first in work known to be slow."""
        if self._must_be_quick:
            raise NotQuick

    def require_sync(self) -> None:
        """Call this in work whose effect leaves the service as soon as it is committed."""
        if not self._syncs:
            raise NeedsSync

    def lock(self, names: Iterable[str]) -> None:
        """Keep other replicas off these names until the commit. SQLite has one writer anyway."""
        if self._dialect == "postgresql":
            self.execute(_LOCK, {"names": list(names)})

    def lock_shared(self, name: str) -> None:
        if self._dialect == "postgresql":
            self.execute(_LOCK_SHARED, {"name": name})

    def before_commit(self, step: Callable[["Tx"], None]) -> None:
        """Run `step` once, after all the work that shares this transaction."""
        self._last_steps[step] = step

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Call back on the event loop once this transaction is on disk."""
        self._callbacks.append(callback)

    def committed(self) -> None:
        """Run the `after_commit` callbacks. This never raises, or the work would be run again."""
        for callback in self._callbacks:
            try:
                callback()
            except Exception as error:
                log.bug("after_commit.failed", error)

    def run(self, works: Iterable[Callable[["Tx"], T]]) -> list[T]:
        results = [work(self) for work in works]
        while self._last_steps:
            self._last_steps.pop(next(iter(self._last_steps)))(self)
        return results


Work = Callable[[Tx], Any]


def _insert(dialect: str, table: Table) -> Any:
    return importlib.import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _insert_new(dialect: str, table: Table, returning: tuple[str, ...]) -> Insert:
    statement: Insert = _insert(dialect, table).on_conflict_do_nothing()
    return statement.returning(*(table.c[name] for name in returning)) if returning else statement


@cache
def _upsert(dialect: str, table: Table, columns: tuple[str, ...]) -> Insert:
    plain = _insert(dialect, table)
    changes = {name: plain.excluded[name] for name in columns if not table.c[name].primary_key}
    statement: Insert = plain.on_conflict_do_update(
        index_elements=list(table.primary_key), set_=changes
    )
    return statement
