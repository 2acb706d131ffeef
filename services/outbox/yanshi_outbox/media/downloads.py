"""Fetches media for chats that are switched on, in each account's slow queue, and stores it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from prometheus_client import Counter

from yanshi_channels.driving.base import FAILURES, Driver, EndpointError, log_failure
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.messages import MessageDescribed
from yanshi_contracts.outbox.media import MediaHeard, MediaStored
from yanshi_outbox.media import chat_store, download_store
from yanshi_outbox.media.describer import Describer
from yanshi_outbox.sending import rate_slot_store
from yanshi_outbox.sending.rate_slot_store import RateSlot
from yanshi_outbox.tables import DownloadRow
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import NotFound, Outage
from yanshi_runtime.media.store import MediaStore, media_hash
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.telemetry.counting import from_zero
from yanshi_runtime.telemetry.logs import Log

AT_ONCE = 8
"""Each holds its file in memory."""

_TIMEOUT_S = 120
LONGEST_QUEUE = timedelta(hours=6)
_SLOT_LASTS = timedelta(seconds=1)
_STORE_AGAIN_AFTER = timedelta(seconds=5)

log = Log("yanshi.outbox")
fetched = Counter("yanshi_downloads", "Media of chats that are on.", ["account", "result"])


class Downloads:
    """Queues, fetches, stores and describes each message's media."""

    def __init__(
        self,
        *,
        max_bytes: int,
        database: Database,
        clock: Clock,
        journal: Journal,
        restored_at: Callable[[], datetime],
        jobs: Jobs[DownloadRow],
        drivers: Mapping[str, Driver],
        store: MediaStore,
        describer: Describer,
    ) -> None:
        self._max_bytes = max_bytes
        self._database = database
        self._clock = clock
        self._journal = journal
        self._restored_at = restored_at
        self._jobs = jobs
        self._drivers = drivers
        self._store = store
        self._describer = describer
        from_zero(fetched, drivers, ("stored", "failed"))

    def accept(self, tx: Tx, events: Sequence[MediaHeard]) -> None:
        tombstones, now = Tombstones.load(tx), self._clock.now()
        on = {
            account: self._switched_on(
                tx, account, {e.chat for e in events if e.account == account}
            )
            for account in {event.account for event in events}
        }
        wanted = [
            self._without_unusable_handle(event)
            for event in events
            if event.chat in on[event.account]
            and not tombstones.covers(event.account, (event.sender, event.chat), event.archived_at)
        ]
        if wanted:
            download_store.enqueue(tx, wanted, now)
            self._jobs.wake(tx)

    async def of_account(self, account: str, media: str) -> bytes:
        """Returns a stored file, if a message of this account has it."""
        is_ours = await self._database.read(lambda tx: download_store.is_kept(tx, media, account))
        if not is_ours or (data := await self._store.get(media)) is None:
            raise NotFound("outbox.media.no_such_media")
        return data

    def erase(self, tx: Tx, erased: WordsWithdrawn) -> None:
        if erased.erases_person:
            download_store.mark_erased(tx, self._jobs, erased.account, erased.person)

    async def remove_erased(self) -> None:
        for media in await self._database.read(download_store.erased_media):
            await self._remove_unless_kept(media)
            await self._database.write(partial(download_store.forget_erased, media=media))

    async def work(self, job: DownloadRow) -> None:
        write = self._database.write_when_up
        if not await write(lambda tx: self._may_start(tx, job)):
            return
        if job.handle is None:
            data = await self._store.get(job.media or "")
        else:
            data = await self._fetch(job, job.handle)
        text, spent = None, None
        if data and job.describing:
            text, spent = await self._describer.describe(job, data)
        await write(lambda tx: self._end(tx, job, text, spent))

    def abandon(self, tx: Tx, job: DownloadRow, error: str) -> None:
        self._end(tx, job, None)

    async def _remove_unless_kept(self, media: str) -> None:
        """Deletes a file, unless someone else sent the same one."""
        if not await self._database.read(lambda tx: download_store.is_kept(tx, media)):
            await self._store.delete(media)

    def _switched_on(self, tx: Tx, account: str, chats: set[str]) -> set[str]:
        driver = self._drivers.get(account)
        starting_off = set(filter(driver.app.starts_off, chats)) if driver else set()
        return chat_store.switched_on(tx, account, chats, starting_off)

    def _without_unusable_handle(self, event: MediaHeard) -> MediaHeard:
        is_old = event.at < self._restored_at().replace(microsecond=0)
        if is_old or event.size > self._max_bytes:
            return event.model_copy(update={"handle": {}})
        return event

    def _may_start(self, tx: Tx, job: DownloadRow) -> bool:
        now, driver = self._clock.now(), self._drivers.get(job.account)
        is_wanted = job.archived_at > self._restored_at() and self._switched_on(
            tx, job.account, {job.chat}
        )
        if driver is None or not is_wanted or (job.handle is None and job.media is None):
            self._end(tx, job, None)
            return False
        if job.handle is None or "inline" in job.handle or driver.account.pacing == "off":
            return True
        # A slot that an outage made it miss is void, or the whole queue would go at once.
        if job.has_slot and now - (job.due_at or now) <= _SLOT_LASTS:
            return True
        queued = download_store.count_queued(tx, job.account)
        gap_s = driver.account.channel.download_gap_s
        longest = (queued + 1) * timedelta(seconds=max(gap_s))
        slot = rate_slot_store.next_free(tx, job.account, RateSlot.DOWNLOADS, now, longest)
        if slot - now > LONGEST_QUEUE or now < (driver.login.state.stopped_until or now):
            self._end(tx, job, None)
            return False
        rate_slot_store.close(
            tx, job.account, RateSlot.DOWNLOADS, slot + rate_slot_store.gap(gap_s)
        )
        if slot > now:
            self._jobs.release(tx, job, due_at=slot, has_slot=True)
        return slot == now

    async def _fetch(self, job: DownloadRow, handle: Mapping[str, str]) -> bytes | None:
        """Asks for the file once, since asking again and again gets an account thrown offline."""
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                data = await self._drivers[job.account].download(job.kind, handle)
            if not 0 < len(data) <= self._max_bytes:
                raise EndpointError("outbox.media.bad_size")
        except (TimeoutError, *FAILURES) as error:
            cause = (
                EndpointError("outbox.media.too_slow") if isinstance(error, TimeoutError) else error
            )
            log_failure("download.failed", cause, account=job.account, message=job.message)
            fetched.labels(job.account, "failed").inc()
            return None
        is_kept = await self._keep(job, data)
        fetched.labels(job.account, "stored").inc()
        return data if is_kept else None

    async def _keep(self, job: DownloadRow, data: bytes) -> bool:
        write, media = self._database.write_when_up, media_hash(data)
        # The row names the file before it exists, so that an erasure cannot miss it.
        if not await write(lambda tx: self._jobs.write(tx, job, media=media, size=len(data))):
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
                await Alarm(self._clock).wait(at_most=_STORE_AGAIN_AFTER)

    def _announce(self, job: DownloadRow, media: str, tx: Tx) -> bool:
        if held := self._jobs.write(tx, job, handle=None):
            self._journal.emit(tx, [MediaStored(**_message(job), media=media)])
        return held

    def _end(
        self, tx: Tx, job: DownloadRow, text: str | None, spent: TokensSpent | None = None
    ) -> None:
        if self._jobs.release(tx, job, handle=None) and job.describing:
            driver = self._drivers.get(job.account)
            described = MessageDescribed(
                **_message(job),
                sender=job.sender,
                archived_at=job.archived_at,
                text=text,
                keeps_caption=driver is not None and driver.app.has_captions,
            )
            self._journal.emit(tx, [described])
        if spent is not None:
            self._journal.emit(tx, [spent])


def _message(job: DownloadRow) -> dict[str, Any]:
    return {"account": job.account, "chat": job.chat, "id": job.message}
