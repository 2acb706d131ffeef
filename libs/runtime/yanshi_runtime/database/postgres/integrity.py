"""Finds the PostgreSQL schemas that are missing or empty.

Services start in any order, and each may read only its own tables. So the first that sees every
schema says so in a comment on its own `alembic_version`, which any role can read.
"""

from sqlalchemy import Connection, text

from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.database.postgres.database import schema_of
from yanshi_runtime.database.transaction import Tx

_COMPLETE = "Every schema of Yanshi was created."
_SCHEMAS = text("""
SELECT nspname, pg_class.oid IS NOT NULL AS has_tables,
       obj_description(pg_class.oid, 'pg_class') AS comment
FROM pg_namespace LEFT JOIN pg_class ON relnamespace = pg_namespace.oid
 AND relname = 'alembic_version'
WHERE nspname = ANY(:names)
""").bindparams(names=[schema_of(service) for service in STATEFUL_SERVICES])
_OWN_COMMENT = text("SELECT obj_description('alembic_version'::regclass, 'pg_class')")


def absent_schemas(connection: Connection) -> list[Phrase]:
    """Returns the fault of each schema that has no tables."""
    has_tables = {row.nspname: row.has_tables for row in connection.execute(_SCHEMAS)}
    faults = []
    for schema in map(schema_of, STATEFUL_SERVICES):
        name = phrase("runtime.database.schema", schema=schema)
        if schema not in has_tables:
            faults.append(phrase("runtime.database.missing", name=name))
        elif not has_tables[schema]:
            faults.append(phrase("runtime.database.empty", name=name))
    return faults


def lost_schemas(connection: Connection) -> list[Phrase]:
    """Return the absent schemas, unless the first start is still to make them."""
    was_complete = any(row.comment == _COMPLETE for row in connection.execute(_SCHEMAS))
    return absent_schemas(connection) if was_complete else []


def record_if_complete(tx: Tx) -> None:
    tx.lock([_COMPLETE])
    if tx.scalar(_OWN_COMMENT) != _COMPLETE and not absent_schemas(tx.connection):
        tx.execute(text(f"COMMENT ON TABLE alembic_version IS '{_COMPLETE}'"))
