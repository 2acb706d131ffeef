"""Leads an erasure, and sees it through every service."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from yanshi_contracts.common.base import Event
from yanshi_contracts.common.erasure import WordsWithdrawn, named_in
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_ingest.archive import notice_store
from yanshi_ingest.archive.erasure_store import tombstones_of
from yanshi_ingest.imports import link_store
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.errors import BadInput
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings

WaitUntilHandled = Callable[[Sequence[type[Event]]], Awaitable[None]]
"""Waits until every consumer has handled the events of these kinds that were emitted so far."""


@dataclass(frozen=True)
class ErasureLeader:
    database: Database
    clock: Clock
    journal: Journal
    withdraw: Withdraw
    sweep: Callable[[Collection[str]], Awaitable[None]]
    wait_until_handled: WaitUntilHandled
    settings: Settings

    async def erase(self, account: str, person: str) -> datetime:
        """Erases a person everywhere, and returns the time up to which their words are gone."""
        if person == ACCOUNT_DEFAULTS:
            raise BadInput("ingest.archive.not_a_person", id=person)

        def find_notices(tx: Tx) -> list[notice_store.Notice]:
            ids = [person, *link_store.linked_to(tx, account, person)]
            return notice_store.naming(tx, account, ids)

        def begin(tx: Tx) -> tuple[WordsWithdrawn, set[tuple[str, str, datetime]]]:
            erased = WordsWithdrawn(account=account, person=person, at=self.clock.now())
            aliases = link_store.linked_to(tx, account, person)
            if prefix := app_of(self.settings, account).bot_chat_prefix:
                aliases = [*aliases, prefix + person]
            by_name = [erased.model_copy(update={"person": alias}) for alias in aliases]
            of_notices = [
                WordsWithdrawn(account=account, chat=chat, message=id, at=erased.at)
                for chat, id, _ in notices
            ]
            # These reach the snapshots, summaries and replies that were made of a notice.
            of_notices += [
                WordsWithdrawn(account=account, chat=chat, person=named_in(id), at=erased.at)
                for chat, id, is_live_and_unsigned in notices
                if is_live_and_unsigned
            ]
            self.withdraw(tx, [erased, *by_name, *of_notices])
            return erased, tombstones_of(tx, person)

        notices = await self.database.read(find_notices)
        erased, known = await self.database.write(begin)
        await self.sweep([person])
        await self.wait_until_handled([WordsWithdrawn])
        # The judge may have answered with erasures of its own, for notices on their way. A repeat
        # changes nothing, but is behind those in the stream, so it is handled only once they are.
        while True:
            await self.database.write(lambda tx: self.journal.emit(tx, [erased]))
            await self.wait_until_handled([WordsWithdrawn])
            before, known = known, await self.database.read(partial(tombstones_of, person=person))
            if known == before:
                return erased.at
