"""A database that is missing, empty or damaged is named, and what is left is never overwritten."""

import asyncio
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import asyncpg
import pytest

from yanshi_cli.backups.backup import make_backup
from yanshi_cli.backups.restore import restore_backup
from yanshi_cli.doctor import foundations
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.database.tables import journal
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_runtime.service.moments import get_moment, set_moment
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.running.harness import migrated

NOW = datetime(2027, 1, 2, tzinfo=UTC)


def overwrite_a_page(path):
    with closing(sqlite3.connect(path)) as database:
        [[page]] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'journal'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


LOSSES = [
    (lambda path: path.unlink(), "is missing"),
    (lambda path: path.write_bytes(b""), "is empty"),
    (lambda path: path.write_bytes(b"not a database" * 400), "is damaged"),
    (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
    (overwrite_a_page, "is damaged"),
]


async def start(settings, services=STATEFUL_SERVICES, *, mark=None):
    """Open the databases as a start does. Return whether ingest has the mark `newer`."""
    async with open_databases(settings, services) as databases:
        ingest = databases[Service.INGEST]
        if mark:
            await ingest.write(lambda tx: set_moment(tx, mark, NOW))
        return await ingest.read(lambda tx: get_moment(tx, "newer")) is not None


async def restore(settings, backup):
    saved = backup.with_name("replaced.zip")
    saved.unlink(missing_ok=True)
    await asyncio.to_thread(restore_backup, settings, backup, save_replaced_to=saved, paused=False)
    return saved


async def is_named_everywhere(settings, words, tmp_path):
    cure = f"{words}.*yanshi restore"
    for _ in range(2):
        with pytest.raises(SetupError, match=cure):
            await start(settings)
    with pytest.raises(SetupError, match=cure):
        await asyncio.to_thread(make_backup, settings, tmp_path / "refused.zip")
    found = await foundations._databases(settings)
    return found.level == "FAIL" and words in found.words


@pytest.fixture
async def settings(tmp_path):
    """A folder that was backed up, and has had a write since."""
    settings = Settings(data_dir=tmp_path / "data")
    await start(settings)
    await asyncio.to_thread(make_backup, settings, tmp_path / "backup.zip")
    await start(settings, mark="newer")
    return settings


@pytest.mark.parametrize(("lose", "fault"), LOSSES)
async def test_a_lost_file_is_named_and_a_restore_saves_what_is_left(
    settings, tmp_path, lose, fault
):
    lose(settings.data_dir / "judge.sqlite3")
    left = {path.name: path.read_bytes() for path in settings.data_dir.glob("*.sqlite3")}

    assert await is_named_everywhere(settings, f"judge.sqlite3 {fault}", tmp_path)

    with zipfile.ZipFile(await restore(settings, tmp_path / "backup.zip")) as saved:
        assert {name: saved.read(name) for name in saved.namelist()} == left
    assert not await start(settings)


@pytest.mark.parametrize(("lose", "fault"), LOSSES[1:])
async def test_a_damaged_backup_is_refused(settings, tmp_path, lose, fault):
    shutil.unpack_archive(tmp_path / "backup.zip", tmp_path / "unpacked")
    lose(tmp_path / "unpacked" / "memory.sqlite3")
    shutil.make_archive(tmp_path / "damaged", "zip", tmp_path / "unpacked")

    with pytest.raises(SetupError, match=f"memory.sqlite3 in .* {fault}. Nothing was changed"):
        await restore(settings, tmp_path / "damaged.zip")
    assert await start(settings)


async def test_media_is_saved_even_where_every_database_is_gone(settings, tmp_path):
    await open_media_store(settings).put(media_hash(b"a cat"), b"a cat")
    for path in settings.data_dir.glob("*.sqlite3"):
        path.unlink()
    with pytest.raises(SetupError, match=r"ingest\.sqlite3 is missing"):
        await start(settings)

    with zipfile.ZipFile(await restore(settings, tmp_path / "backup.zip")) as saved:
        assert [saved.read(name) for name in saved.namelist()] == [b"a cat"]


async def test_a_first_start_that_was_cut_short_carries_on(tmp_path):
    settings = Settings(data_dir=tmp_path)
    await start(settings, [Service.INGEST], mark="newer")
    (tmp_path / "judge.sqlite3").touch()

    assert await start(settings)


async def test_a_folder_with_no_record_of_its_databases_must_have_all(settings):
    shutil.rmtree(settings.data_dir / "created")
    judge = settings.data_dir / "judge.sqlite3"
    away = judge.rename(judge.with_suffix(".away"))
    with pytest.raises(SetupError, match=r"judge\.sqlite3 is missing"):
        await start(settings)

    away.rename(judge)
    assert await start(settings)

    judge.unlink()
    (settings.data_dir / "created" / "judge").unlink()
    assert await start(settings)


async def test_a_loss_that_is_met_while_running_ends_readiness(settings):
    async with open_databases(settings, [Service.INGEST, Service.JUDGE]) as databases:
        ingest, judge = databases.values()
        await judge.ready()
        overwrite_a_page(settings.data_dir / "judge.sqlite3")
        (settings.data_dir / "ingest.sqlite3").unlink()

        with pytest.raises(Outage):
            await judge.read(lambda tx: tx.count(journal))
        with pytest.raises(Outage, match=r"judge\.sqlite3 .* damaged.*yanshi restore"):
            await judge.ready()
        assert "damaged" in str(await judge.next_fault())
        for call in (ingest.ready, lambda: ingest.write(lambda tx: set_moment(tx, "lost", NOW))):
            with pytest.raises(Outage, match=r"ingest\.sqlite3 is missing"):
                await call()


@pytest.mark.postgres_only
async def test_a_lost_schema_is_named_and_a_restore_saves_the_others(tmp_path, database_url):
    settings = Settings(data_dir=tmp_path / "data", database_url=database_url)
    await migrated(settings, Service.INGEST)
    await start(settings, [Service.INGEST])
    await start(settings)
    await asyncio.to_thread(make_backup, settings, tmp_path / "backup.zip")
    await start(settings, mark="newer")

    async with open_databases(settings, [Service.JUDGE]) as databases:
        connection = await asyncpg.connect(database_url)
        await connection.execute(
            "DROP SCHEMA yanshi_judge CASCADE; DROP TABLE yanshi_outbox.alerts"
        )
        await connection.close()
        with pytest.raises(Outage, match="yanshi_judge is lost"):
            await databases[Service.JUDGE].ready()
    assert await is_named_everywhere(settings, "yanshi_judge is missing", tmp_path)

    shutil.unpack_archive(await restore(settings, tmp_path / "backup.zip"), tmp_path / "saved")
    with closing(sqlite3.connect(tmp_path / "saved" / "ingest.sqlite3")) as saved:
        assert saved.execute("SELECT name FROM marks").fetchall() == [("newer",)]
    assert not await start(settings)
