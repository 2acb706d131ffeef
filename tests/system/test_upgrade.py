"""What release 0.1.0 stored opens whole. `tools/release_data.py` recorded it with that release."""

import asyncio
import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import asyncpg
import pytest

from yanshi_testkit.data import showcase
from yanshi_testkit.data.showcase import MAY, A
from yanshi_testkit.fakes.endpoint import message_ids
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback, revoke
from yanshi_testkit.models.tooling import mcp_command
from yanshi_testkit.running.console import signed_in
from yanshi_testkit.running.product import Product, merged

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"
# What these hold is work in hand, or how far it has got.
# Tombstones are rewritten, and show by what they keep out.
MOVING_TABLES = {"alembic_version", "indexes", "journal", "marks", "sqlite_sequence", "tombstones"}
MOVING_COLUMNS = {"due_at", "lease_until_ms", "fence", "indexed_as", "look_up_at"}


class Recorded:
    def __init__(self, database, folder):
        with tarfile.open(RELEASE / f"{database}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        self.folder = folder
        facts = json.loads((folder / "recorded.json").read_text(encoding="utf-8"))
        self.answers, self.picture = facts["answers"], facts["picture"]
        self.stopped_at = datetime.fromisoformat(facts["stopped_at"])


@pytest.fixture
async def product(tmp_path, database_url, gewe, model, recorded):
    """Not yet started. Its clock goes on from where the recording stopped."""
    food = {"description": "点菜", "command": mcp_command(tmp_path)}
    own = {"database_url": database_url, "tools": {"mcp": {"food": food}}}
    product = Product(
        tmp_path,
        gewe,
        model,
        settings=merged(showcase.SETTINGS, own),
        command=[sys.executable, "-m", "yanshi_testkit.running.back_dated"],
        env={"CLOCK_STARTS_AT": recorded.stopped_at.isoformat()},
    )
    gewe.names |= showcase.NAMES
    # The recording took its ids from the same counter, and a repeated id would be dropped.
    for _ in range(1000):
        next(message_ids)
    yield product
    await product.__aexit__()


@pytest.fixture
def recorded(tmp_path, database):
    return Recorded(database, tmp_path / "recorded")


def missing(old, new, path=""):
    """What `old` holds and `new` lacks. Objects may gain fields, and lists may gain items."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in missing(old[key], new.get(key), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list):
        lacks = (
            min((missing(item, other, path) for other in new), key=len, default=[f"{path}: {item}"])
            for item in old
        )
        return [each for lack in lacks for each in lack]
    return [] if old == new else [f"{path}: {old!r:.200} is now {new!r:.200}"]


def assert_holds(old, new):
    lost = missing(old, new)
    assert not lost, "\n".join(lost)


async def stored_rows(data, database_url):
    tables = await postgres_rows(database_url) if database_url else sqlite_rows(data)
    return {
        name: [{key: row[key] for key in row.keys() - MOVING_COLUMNS} for row in rows]
        for name, rows in tables.items()
        if name.partition(".")[2] not in MOVING_TABLES
    }


def sqlite_rows(data):
    tables = {}
    for file in data.glob("*.sqlite3"):
        with closing(sqlite3.connect(file)) as connection:
            connection.row_factory = sqlite3.Row
            for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type='table'"):
                rows = connection.execute(f'SELECT * FROM "{name}"')
                tables[f"{file.stem}.{name}"] = [dict(row) for row in rows]
    return tables


async def postgres_rows(database_url):
    connection = await asyncpg.connect(database_url)
    names = await connection.fetch("SELECT schemaname || '.' || relname FROM pg_stat_user_tables")
    tables = {}
    for (name,) in names:
        rows = await connection.fetch(f"SELECT row_to_json(whole) FROM {name} AS whole")
        tables[name.removeprefix("yanshi_")] = [json.loads(row) for (row,) in rows]
    await connection.close()
    return tables


async def recalled(product, chat, words):
    found = await product.get(f"{A}/recall", chat=chat, q=words, k=20)
    return " ".join(item["text"] for item in found["items"])


async def check_what_it_knows(product, recorded, *, but=()):
    assert (await product.settled())["violations"] == []
    old = {path: answer for path, answer in recorded.answers.items() if path not in but}
    assert_holds(old, {path: await product.get(path) for path in old})
    assert (await product.api.get(f"{A}/media/{recorded.picture}")).content == b"\x89PNG of a cat"

    assert "我查出来对花生过敏" in await recalled(product, FRIEND, "花生过敏")
    assert "阿林对花生过敏" in await recalled(product, FRIEND, "花生过敏")
    assert "有缆车还叫爬山吗" in await recalled(product, GROUP, "缆车")
    assert "灵隐寺东门" in await recalled(product, GROUP, "集合地点")
    # When the recording stopped, this one was still in the journal.
    assert "穿山甲" in await recalled(product, "wxid_unheard", "穿山甲")
    for chat, word in {"wxid_erased": "鲸鱼", "wxid_forgotten": "海豚", FRIEND: "章鱼"}.items():
        assert word not in await recalled(product, chat, f"暗号 {word}")
    assert product.gewe.sent == []


async def check_its_imports(product):
    """That release kept no record of an import, so each chat's imported lines count as one."""
    listed = {each["chat"]: each for each in await product.items(f"{A}/imports")}
    lines = {chat: each["lines"] for chat, each in listed.items()}
    assert lines == {"wxid_zhou": 2, GROUP: 4, FRIEND: 2}
    async with signed_in(product, "zh") as console:
        assert (await console.read("/import")).count("早先导入的消息") == 3

    before = await product.items(f"{A}/messages")
    (await product.api.delete(f"{A}/imports/{listed[FRIEND]['id']}")).raise_for_status()
    await product.settled()
    kept = [each["id"] for each in before if not (each["imported"] and each["chat"] == FRIEND)]
    assert [each["id"] for each in await product.items(f"{A}/messages")] == kept


async def test_a_data_folder_opens_whole_and_carries_on(product, recorded, database_url):
    shutil.move(recorded.folder / "data", product.data)
    if database_url:
        connection = await asyncpg.connect(database_url)
        await connection.execute((recorded.folder / "database.sql").read_text(encoding="utf-8"))
        await connection.close()
    before = await stored_rows(product.data, database_url)
    assert sum(map(len, before.values())) > 300

    await product.start()

    await check_what_it_knows(product, recorded)
    assert_holds(before, await stored_rows(product.data, database_url))

    now = recorded.stopped_at + timedelta(seconds=2)
    [draft] = recorded.answers[f"{A}/drafts"]["items"][-1:]
    await product.hook(callback(f"发 {draft['number']}", chat="filehelper", from_me=True, at=now))
    await product.hook(callback("我对什么过敏来着", at=now))
    await product.hook(callback("暗号是什么", chat=GROUP, mention=True, at=now))
    assert (await product.settled())["violations"] == []
    assert product.gewe.texts(MAY) == ["还在等的草稿"]
    assert product.gewe.texts(FRIEND) == product.gewe.texts(GROUP) == ["好呀"]
    prompts = "\n".join(asked.text for asked in product.model.every_request)
    assert "阿林对花生过敏" in prompts
    assert [word for word in ("鲸鱼", "海豚", "章鱼", "海星") if word in prompts] == []

    await check_its_imports(product)


@pytest.mark.thorough
async def test_a_backup_is_restored_whole(product, recorded, database_url, tmp_path):
    await asyncio.to_thread(shutil.unpack_archive, recorded.folder / "backup.zip", tmp_path / "zip")
    before = await stored_rows(tmp_path / "zip", None)

    done = await product.run("restore", "--no-pause", recorded.folder / "backup.zip")
    assert done.returncode == 0, done.stderr
    await product.start()

    # A restore ends what was waiting.
    await check_what_it_knows(product, recorded, but=[f"{A}/drafts", f"{A}/actions"])
    after = await stored_rows(product.data, database_url)
    assert [name for name, rows in before.items() if len(after[name]) < len(rows)] == []


@pytest.mark.thorough
@pytest.mark.sqlite_only
async def test_its_backup_takes_back_no_later_act_of_privacy(product, recorded):
    shutil.move(recorded.folder / "data", product.data)
    await product.start()
    [said] = [m for m in await product.items(f"{A}/messages") if m["text"] == "有缆车还叫爬山吗"]
    await product.hook(revoke(said["id"], chat=GROUP, at=recorded.stopped_at))
    for memory in await product.items(f"{A}/memories"):
        await product.api.delete(f"{A}/memories/{memory['id']}")
    await product.settled()
    await product.stop()

    done = await product.run("restore", recorded.folder / "backup.zip")
    assert done.returncode == 0, done.stderr
    await product.start()

    assert (await product.settled())["violations"] == []
    assert await product.items(f"{A}/memories") == []
    assert "有缆车还叫爬山吗" not in await recalled(product, GROUP, "缆车")
    assert "我查出来对花生过敏" in await recalled(product, FRIEND, "花生过敏")
