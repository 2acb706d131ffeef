"""The people of whom the twin has a memory, or with whom it has a relationship."""

from sqlalchemy import Integer, cast, func, literal, null, select, union_all

from yanshi_contracts.memory.memories import KnownPerson, State
from yanshi_memory.tables import memories, relationships
from yanshi_runtime.database.transaction import Tx

_m, _r = memories.c, relationships.c


def known(tx: Tx, account: str, *, skip: int, limit: int) -> list[KnownPerson]:
    """The closest first, and then the best remembered."""
    remembered = (
        select(_m.person, func.count().label("memories"), cast(null(), Integer).label("closeness"))
        .where(_m.account == account, _m.person.is_not(None), _m.state == State.ACTIVE.value)
        .group_by(_m.person)
    )
    related = select(_r.person, literal(0), _r.closeness).where(_r.account == account)
    both = union_all(remembered, related).subquery().c
    count, closeness = func.max(both.memories), func.max(both.closeness)
    query = select(both.person, count.label("memories"), closeness.label("closeness"))
    query = query.group_by(both.person).order_by(
        closeness.desc().nulls_last(), count.desc(), both.person
    )
    return [KnownPerson(**row._mapping) for row in tx.rows(query.offset(skip).limit(limit))]
