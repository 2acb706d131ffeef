"""Fetches media for chats that are switched on, in each account's slow queue, and stores it."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from prometheus_client import Counter
from sqlalchemy import or_, select, update

from yanshi_channels.driving.base import FAILURES, Driver, EndpointError, log_failure
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.messages import MessageDescribed
from yanshi_contracts.outbox.media import MediaHeard, MediaStored
from yanshi_outbox.media import chat_store
from yanshi_outbox.media.describer import Describer
from yanshi_outbox.sending import rate_slots
from yanshi_outbox.sending.rate_slots import Lane
from yanshi_outbox.tables import downloads
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import NotFound, Outage
from yanshi_runtime.media.store import MediaStore, media_hash
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.telemetry.counting import from_zero
from yanshi_runtime.telemetry.logs import Log

AT_ONCE = 8
"""Each holds its file in memory."""

_TIMEOUT_S = 120
_LONGEST_QUEUE = timedelta(hours=6)
_SLOT_LASTS = timedelta(seconds=1)
_STORE_AGAIN_AFTER = timedelta(seconds=5)

_d = downloads.c
log = Log("yanshi.outbox")
fetched = Counter("yanshi_downloads", "Media of chats that are on.", ["account", "result"])


class Downloads:
    def __init__(
        self, context: ServiceContext, drivers: Mapping[str, Driver], store: MediaStore
    ) -> None:
        self._context = context
        self._drivers = drivers
        from_zero(fetched, drivers, ("stored", "failed"))
        self._store = store
        self._describer = Describer(context)
        self._jobs = context.jobs(
            downloads, limit=AT_ONCE, longest_wait=_LONGEST_QUEUE, may_reopen=True
        )
        context.work(self._jobs, self._work, lambda tx, job, _: self._end(tx, job, None), grace_s=1)

    def accept(self, tx: Tx, events: Sequence[MediaHeard]) -> None:
        tombstones, now = Tombstones.load(tx), self._context.clock.now()
        on = {
            account: chat_store.switched_on(
                tx, account, {e.chat for e in events if e.account == account}
            )
            for account in {event.account for event in events}
        }
        rows = [
            event.model_dump(
                include={"account", "chat", "sender", "kind", "archived_at", "describing"}
            )
            | {"id": f"{event.account}/{event.chat}/{event.id}", "message": event.id}
            | {"handle": self._handle(event), "due_at": now, "has_slot": False, "erased": False}
            for event in events
            if event.chat in on[event.account]
            and not tombstones.covers(event.account, (event.sender, event.chat), event.archived_at)
        ]
        if rows:
            tx.insert_new(downloads, rows)
            self._jobs.wake(tx)

    async def of_account(self, account: str, media: str) -> bytes:
        ours = (_d.media == media, _d.account == account, ~_d.erased)
        is_ours = await self._context.database.read(lambda tx: tx.count(downloads, *ours))
        if not is_ours or (data := await self._store.get(media)) is None:
            raise NotFound("This account has no such media.")
        return data

    def erase(self, tx: Tx, erased: WordsWithdrawn) -> None:
        if not erased.erases_person:
            return
        theirs = or_(_d.sender == erased.person, _d.chat == erased.person)
        ended = update(downloads).where(_d.account == erased.account, theirs)
        tx.execute(ended.values(**self._jobs.revoked(), handle=None, erased=True))

    async def remove_erased(self) -> None:
        doomed = select(_d.media).where(_d.erased, _d.media.is_not(None)).distinct()
        for (media,) in await self._context.database.read(lambda tx: tx.rows(doomed)):
            await self._remove_unless_kept(media)
            forget = update(downloads).where(_d.erased, _d.media == media).values(media=None)
            await self._context.database.write(partial(Tx.execute, statement=forget))

    async def _remove_unless_kept(self, media: str) -> None:
        """The same picture from someone else is theirs, and stays."""
        kept = (_d.media == media, ~_d.erased)
        if not await self._context.database.read(lambda tx: tx.count(downloads, *kept)):
            await self._store.delete(media)

    def _handle(self, event: MediaHeard) -> dict[str, str] | None:
        is_old = event.at < self._context.restored_at.replace(microsecond=0)
        return (
            None if is_old or event.size > self._context.settings.media.max_bytes else event.handle
        )

    async def _work(self, job: Job) -> None:
        write = self._context.database.write_when_up
        if not await write(lambda tx: self._may_start(tx, job)):
            return
        data = await self._store.get(job.media) if job.handle is None else await self._fetch(job)
        text, spent = None, None
        if data and job.describing:
            text, spent = await self._describer.describe(job, data)
        await write(lambda tx: self._end(tx, job, text, spent))

    def _may_start(self, tx: Tx, job: Job) -> bool:
        now, driver = self._context.clock.now(), self._drivers.get(job.account)
        is_wanted = job.archived_at > self._context.restored_at and chat_store.switched_on(
            tx, job.account, {job.chat}
        )
        if driver is None or not is_wanted or (job.handle is None and job.media is None):
            self._end(tx, job, None)
            return False
        if job.handle is None or "inline" in job.handle or driver.account.pacing == "off":
            return True
        # A slot that an outage made it miss is void, or the whole queue would go at once.
        if job.has_slot and now - job.due_at <= _SLOT_LASTS:
            return True
        queued = tx.count(downloads, _d.due_at.is_not(None), _d.account == job.account)
        longest = (queued + 1) * rate_slots.longest_gap(Lane.DOWNLOADS)
        slot = rate_slots.next_free(tx, job.account, Lane.DOWNLOADS, now, longest)
        if slot - now > _LONGEST_QUEUE or now < (driver.session.state.stopped_until or now):
            self._end(tx, job, None)
            return False
        rate_slots.close(tx, job.account, Lane.DOWNLOADS, slot + rate_slots.gap(Lane.DOWNLOADS))
        if slot > now:
            self._jobs.release(tx, job, due_at=slot, has_slot=True)
        return slot == now

    async def _fetch(self, job: Job) -> bytes | None:
        """Each message is asked for once: asking again and again gets an account thrown offline."""
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                data = await self._drivers[job.account].download(job.kind, job.handle)
            if not 0 < len(data) <= self._context.settings.media.max_bytes:
                raise EndpointError("it is empty, or over the size limit")
        except (TimeoutError, *FAILURES) as error:
            cause = EndpointError("it took too long") if isinstance(error, TimeoutError) else error
            log_failure("download.failed", cause, account=job.account, message=job.message)
            fetched.labels(job.account, "failed").inc()
            return None
        is_kept = await self._keep(job, data)
        fetched.labels(job.account, "stored").inc()
        return data if is_kept else None

    async def _keep(self, job: Job, data: bytes) -> bool:
        write, media = self._context.database.write_when_up, media_hash(data)
        # The row names the file before it exists, so that an erasure cannot miss it.
        if not await write(lambda tx: self._jobs.write(tx, job, media=media)):
            return False
        await self._put_when_up(media, data)
        if not (held := await write(partial(self._announce, job, media))):
            await self._remove_unless_kept(media)
        return held

    async def _put_when_up(self, media: str, data: bytes) -> None:
        """Outlast an outage of the media store, since the endpoint is not asked a second time."""
        while True:
            try:
                return await self._store.put(media, data)
            except Outage as error:
                log.warning("download.waiting", error=str(error))
                await Alarm(self._context.clock).wait(at_most=_STORE_AGAIN_AFTER)

    def _announce(self, job: Job, media: str, tx: Tx) -> bool:
        if held := self._jobs.write(tx, job, handle=None):
            self._context.journal.emit(tx, [MediaStored(**_message(job), media=media)])
        return held

    def _end(self, tx: Tx, job: Job, text: str | None, spent: TokensSpent | None = None) -> None:
        if self._jobs.release(tx, job, handle=None) and job.describing:
            said = {"sender": job.sender, "archived_at": job.archived_at, "text": text}
            self._context.journal.emit(tx, [MessageDescribed(**_message(job), **said)])
        if spent is not None:
            self._context.journal.emit(tx, [spent])


def _message(job: Job) -> dict[str, Any]:
    return {"account": job.account, "chat": job.chat, "id": job.message}
