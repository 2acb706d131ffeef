"""Leads an erasure, and sees it through every service."""

from datetime import datetime

from sqlalchemy import select

from yanshi_contracts.erasure import PersonErased
from yanshi_ingest import upkeep
from yanshi_ingest.history import names
from yanshi_runtime.database.tables import journal, tombstones
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import bury
from yanshi_runtime.node import Node

_TIMEOUT_S = 30


async def erase_everywhere(node: Node, account: str, person: str) -> datetime:
    """Returns the time up to which their words are gone."""

    def buried(tx: Tx) -> set[object]:
        return set(map(tuple, tx.rows(select(tombstones).filter_by(person=person))))

    def begin(tx: Tx) -> tuple[PersonErased, set[object]]:
        erased = PersonErased(account=account, person=person, at=node.clock.now())
        bury(tx, erased)
        upkeep.erase(node.settings, tx, erased)
        aliases = names.linked_to(tx, account, person)
        by_name = [erased.model_copy(update={"person": alias}) for alias in aliases]
        node.journal.emit(tx, [erased, *by_name])
        return erased, buried(tx)

    async def handled() -> None:
        await node.handled(journal.c.subject == PersonErased.subject, timeout_s=_TIMEOUT_S)

    erased, known = await node.database.write(begin)
    await handled()
    # The judge may have answered with erasures of its own, for notices on their way. A repeat
    # changes nothing, but is behind those in the stream, so it is handled only once they are.
    while True:
        await node.database.write(lambda tx: node.journal.emit(tx, [erased]))
        await handled()
        before, known = known, await node.database.read(buried)
        if known == before:
            return erased.at
