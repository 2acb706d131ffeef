"""A short way to SQLite for statements that are built once and run often.

SQLAlchemy still writes the SQL, but its work of running a statement takes
several times as long as SQLite's own, and one reply runs about fifty.
"""

import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from operator import itemgetter
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_core import to_json
from sqlalchemy import Dialect, Executable, GenerativeSelect, TupleType, UpdateBase
from sqlalchemy.engine import result_tuple
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TypeEngine
from sqlmodel.sql.sqltypes import UTCDateTime

Convert = Callable[[Any], Any]

# With its list as one JSON value, an IN has the same SQL whatever the list's length.
_IN_LIST = re.compile(r"\(__\[POSTCOMPILE_\w+\]\)")
_FROM_JSON = "(SELECT value FROM json_each(?))"

_seen: WeakKeyDictionary[Executable, dict[tuple[str, ...], "Prepared | None"]] = WeakKeyDictionary()


class Prepared:
    def __init__(self, compiled: SQLCompiler, types: Sequence[Any], given: Sequence[str]) -> None:
        dialect = compiled.dialect
        fixed = {column.key: column.default.arg for column in _with_defaults(compiled)}
        self._sql = _IN_LIST.sub(_FROM_JSON, compiled.string)
        self._fixed: dict[str, Any] = {}
        names = list(compiled.positiontup or ())
        # A getter of one name would give the value bare.
        self._pick = itemgetter(*names) if len(names) > 1 else lambda of: [of[n] for n in names]
        self._binders: list[tuple[int, Convert]] = []
        for position, name in enumerate(names):
            bind = compiled.binds[name]
            convert = _binder(bind.type, dialect)
            if bind.expanding:
                convert = _as_json_list(convert)
            if convert is not None:
                self._binders.append((position, convert))
            if name not in given and (name in fixed or not bind.required):
                self._fixed[name] = fixed.get(name, bind.effective_value)
        readers = (_reader(kind, dialect) for kind in types)
        self._readers = [(position, read) for position, read in enumerate(readers) if read]
        self._returns_rows = bool(types)
        self._make_row: Convert | None = None

    def run(
        self, driver: sqlite3.Connection, batch: Sequence[Mapping[str, Any]]
    ) -> tuple[list[Any], int]:
        """Runs the statement, and returns its rows and how many rows it changed."""
        bound = [_converted(self._pick({**each, **self._fixed}), self._binders) for each in batch]
        if not self._returns_rows:
            return [], driver.executemany(self._sql, bound).rowcount
        cursor = driver.cursor()
        found = [row for values in bound for row in cursor.execute(self._sql, values)]
        if self._make_row is None:
            self._make_row = result_tuple([column[0] for column in cursor.description])
        return [self._make_row(_converted(row, self._readers)) for row in found], len(found)


def prepared(statement: Executable, dialect: Dialect, given: tuple[str, ...]) -> Prepared | None:
    """Returns the statement's compiled form, or None to leave it to SQLAlchemy and its cache.

    That suits a statement built for one use: one that is new, and is given no values.
    """
    is_new = statement not in _seen
    variants = _seen.setdefault(statement, {})
    if is_new and not given:
        return None
    if given not in variants:
        variants[given] = _prepare(statement, dialect, given)
    return variants[given]


def _prepare(statement: Executable, dialect: Dialect, given: tuple[str, ...]) -> Prepared | None:
    if not isinstance(statement, GenerativeSelect | UpdateBase):
        return None
    compiled = statement.compile(dialect=dialect, column_keys=list(given))
    assert isinstance(compiled, SQLCompiler)
    is_plain = (
        not compiled.literal_execute_params
        and not compiled.update_prefetch
        and all(column.default.is_scalar for column in _with_defaults(compiled))
        and not any(isinstance(bind.type, TupleType) for bind in compiled.post_compile_params)
    )
    # Asking a change for its columns caches "none", which a later `.returning()` of it inherits.
    has_rows = isinstance(statement, GenerativeSelect) or " RETURNING " in compiled.string
    types = [column.type for column in statement.exported_columns] if has_rows else []
    return Prepared(compiled, types, given) if is_plain else None


def _binder(kind: TypeEngine[Any], dialect: Dialect) -> Convert | None:
    usual = kind.dialect_impl(dialect).bind_processor(dialect)
    if usual is None or not isinstance(kind, UTCDateTime):
        return usual
    return lambda at: _time_as_text(at.astimezone(UTC)) if at and at.tzinfo else usual(at)


@lru_cache(maxsize=256)
def _time_as_text(at: datetime) -> str:
    """Spells a time as SQLAlchemy does. It is cached, since a batch shares its times."""
    return at.isoformat(" ", "microseconds").removesuffix("+00:00")


def _reader(kind: TypeEngine[Any], dialect: Dialect) -> Convert | None:
    if isinstance(kind, UTCDateTime):
        return lambda text: text and datetime.fromisoformat(text + "+00:00")
    return kind.dialect_impl(dialect).result_processor(dialect, None)


def _with_defaults(compiled: SQLCompiler) -> Sequence[Any]:
    return compiled.insert_prefetch


def _as_json_list(convert: Convert | None) -> Convert:
    return lambda values: to_json(list(map(convert, values) if convert else values)).decode()


def _converted(given: Sequence[Any], converters: Sequence[tuple[int, Convert]]) -> list[Any]:
    values = list(given)
    for position, convert in converters:
        values[position] = convert(values[position])
    return values
