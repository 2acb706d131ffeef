"""Checks of the settings, NATS, the databases, the media store and the alerts."""

import asyncio
import secrets

from yanshi_cli.doctor.finding import Finding
from yanshi_cli.running.nats_server import find_binary
from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_contracts.common.words import say
from yanshi_outbox.alerts.dispatcher import notify
from yanshi_runtime.database.opening import refuse_unfinished_restore
from yanshi_runtime.database.sqlite.integrity import describe_losses, lost_files
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.disk import require_room
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.settings.root import Settings

_NATS_WAIT_S = 3
_THE_OUTBOXES = "Not checked: where the services run apart, only the outbox has {}."


async def check(settings: Settings, *, alert: bool) -> list[Finding]:
    checks = (_nats(settings), _databases(settings), _media(settings), _alerts(settings, alert))
    return [_settings(settings), *await asyncio.gather(*checks)]


def _settings(settings: Settings) -> Finding:
    """Checks how the settings fit together. Loading them has checked each key."""
    for account, _ in settings.owner_chats():
        if account not in settings.accounts:
            cure = f"An owner_chat names the account {account}, which is not set. Mend one of them."
            return Finding("FAIL", "settings", cure)
    return Finding("ok", "settings", "They can be read.")


async def _nats(settings: Settings) -> Finding:
    if settings.nats_url is None:
        try:
            return Finding("ok", "NATS", f"`yanshi up` runs {find_binary()}.")
        except SetupError as error:
            return Finding("FAIL", "NATS", str(error))
    bus, connected = Bus(settings), asyncio.Event()
    bus.on_connect.append(connected.set)
    connecting = asyncio.create_task(bus.run())
    try:
        await asyncio.wait_for(connected.wait(), _NATS_WAIT_S)
    except TimeoutError:
        cure = "No server with JetStream answers at nats_url. Check it, and start NATS with -js."
        return Finding("FAIL", "NATS", cure)
    finally:
        await cancel_all([connecting])
    return Finding("ok", "NATS", "It answers, and has the stream.")


async def _databases(settings: Settings) -> Finding:
    if settings.database_url is not None:
        return await _postgres(settings.database_url.get_secret_value())
    data_dir = settings.data_dir
    try:
        refuse_unfinished_restore(data_dir)
        if lost := await asyncio.to_thread(lost_files, data_dir, STATEFUL_SERVICES):
            return Finding("FAIL", "databases", str(describe_losses(lost)))
        require_room(data_dir)
    except (SetupError, Outage) as error:
        return Finding("FAIL", "databases", str(error))
    return Finding("ok", "databases", f"SQLite, in {data_dir}.")


async def _postgres(url: str) -> Finding:
    from yanshi_runtime.database.postgres.database import DRIVER_ERRORS, explain, postgres_engine
    from yanshi_runtime.database.postgres.integrity import lost_schemas

    engine = postgres_engine(url, name="yanshi_doctor")
    try:
        async with engine.connect() as connection:
            if lost := await connection.run_sync(lost_schemas):
                return Finding("FAIL", "databases", str(describe_losses(lost)))
            return Finding("ok", "databases", "PostgreSQL answers.")
    except DRIVER_ERRORS as error:
        return Finding("FAIL", "databases", f"{explain(error)}. Check database_url.")
    finally:
        await engine.dispose()


async def _media(settings: Settings) -> Finding:
    if settings.services and not settings.media.s3_url:
        return Finding("note", "media", _THE_OUTBOXES.format("the store"))
    store, probe = open_media_store(settings), secrets.token_bytes(16)
    try:
        await store.put(media_hash(probe), probe)
        await store.get(media_hash(probe))
        await store.delete(media_hash(probe))
    except Outage as error:
        cure = "[media], and that the bucket exists" if settings.media.s3_url else "the data folder"
        return Finding("FAIL", "media", f"{error} Check {cure}.")
    return Finding("ok", "media", "A file was written, read and removed.")


async def _alerts(settings: Settings, send: bool) -> Finding:
    if settings.services and not settings.alert_urls:
        return Finding("note", "alerts", _THE_OUTBOXES.format("alert_urls"))
    if not settings.alert_urls:
        return Finding("note", "alerts", "Nobody is told when an account drops. Set alert_urls.")
    if not send:
        return Finding("ok", "alerts", "alert_urls is set. --alert sends a test.")
    for position, url in enumerate(settings.alert_urls, 1):
        if not await notify([url], "偃师", say("zh", "cli.doctor.test_alert")):
            cure = f"Address {position} of alert_urls did not take a test. Check it with Apprise."
            return Finding("FAIL", "alerts", cure)
    return Finding("ok", "alerts", "A test was sent.")
