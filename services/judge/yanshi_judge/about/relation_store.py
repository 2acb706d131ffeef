"""Who is who, in SQL."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Select, bindparam, delete, select

from yanshi_contracts.judge.owner.about import Relation
from yanshi_judge.tables import relations
from yanshi_runtime.database.transaction import Tx

_r = relations.c
_SHOWN = select(_r.seq, _r.person, _r.relation, _r.calls_them, _r.closeness)
_OF_PEOPLE = _SHOWN.where(_r.account == bindparam("account"), _r.person.in_(bindparam("people")))


def of_people(tx: Tx, account: str, people: Collection[str]) -> list[Relation]:
    rows = tx.rows(_OF_PEOPLE, account=account, people=list(people))
    return [Relation(**row._mapping) for row in rows]


def listing(account: str, people: Collection[str]) -> Select[*tuple[Any, ...]]:
    """Returns the query for these people's relations, or with none named, for all."""
    every = _SHOWN.where(_r.account == account)
    return every.where(_r.person.in_(people)) if people else every


def put(tx: Tx, account: str, relation: Relation) -> None:
    """Replaces what is known of a person. Lock their chat first."""
    tx.execute(delete(relations).filter_by(account=account, person=relation.person))
    tx.insert_new(relations, [{"account": account, **vars(relation)}])
