"""Leads an erasure, and sees it through every service."""

from datetime import datetime

from sqlalchemy import select

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_ingest.archive import notices
from yanshi_ingest.imports import names
from yanshi_runtime.database.tables import journal, tombstones
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput
from yanshi_runtime.service.context import ServiceContext

_TIMEOUT_S = 30


async def erase_everywhere(context: ServiceContext, account: str, person: str) -> datetime:
    """Returns the time up to which their words are gone."""

    if person == ACCOUNT_DEFAULTS:
        raise BadInput(f"{person} is not a person. Name one by their id.")

    def buried(tx: Tx) -> set[object]:
        query = select(tombstones.c.account, tombstones.c.chat, tombstones.c.at)
        return set(map(tuple, tx.rows(query.filter_by(message="", person=person))))

    def find_notices(tx: Tx) -> list[tuple[str, str]]:
        return notices.naming(tx, account, [person, *names.linked_to(tx, account, person)])

    def begin(tx: Tx) -> tuple[WordsWithdrawn, set[object]]:
        erased = WordsWithdrawn(account=account, person=person, at=context.clock.now())
        aliases = names.linked_to(tx, account, person)
        by_name = [erased.model_copy(update={"person": alias}) for alias in aliases]
        of_them = [
            WordsWithdrawn(account=account, chat=chat, message=id, at=erased.at)
            for chat, id in named
        ]
        context.withdraw(tx, [erased, *by_name, *of_them])
        return erased, buried(tx)

    async def handled() -> None:
        await context.handled(journal.c.subject == WordsWithdrawn.subject, timeout_s=_TIMEOUT_S)

    named = await context.database.read(find_notices)
    erased, known = await context.database.write(begin)
    await context.eraser.sweep([person])
    await handled()
    # The judge may have answered with erasures of its own, for notices on their way. A repeat
    # changes nothing, but is behind those in the stream, so it is handled only once they are.
    while True:
        await context.database.write(lambda tx: context.journal.emit(tx, [erased]))
        await handled()
        before, known = known, await context.database.read(buried)
        if known == before:
            return erased.at
