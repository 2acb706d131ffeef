"""Records a made-up day with one release, for the tests of later releases to open.

    RELEASE/.venv/bin/python tools/release_data.py tests/releases/VERSION

Run it with the Python of a checkout of that release, with `pg_dump` on PATH. It writes an archive
for SQLite and one for PostgreSQL. Each holds the data folder, a backup, the database's dump if it
has one, and what the API answered.
"""

import asyncio
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from yanshi_runtime.media.store import media_hash
from yanshi_testkit.data import showcase
from yanshi_testkit.data.showcase import COACHED, LIN, MAY, NAMES, A
from yanshi_testkit.fakes.gewe import GROUP, callback, image, quote, revoke
from yanshi_testkit.models.tooling import calling, in_steps, mcp_command
from yanshi_testkit.running.harness import real_nats
from yanshi_testkit.running.product import Product, merged, running
from yanshi_testkit.servers.postgres import Postgres
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

PICTURE = b"\x89PNG of a cat"
ERASED, FORGOTTEN, BLOCKED, DINER = "wxid_erased", "wxid_forgotten", "wxid_blocked", "wxid_diner"
TALKER, LATE, UNHEARD = "wxid_talker", "wxid_late", "wxid_unheard"
_LISTS = (
    "messages runs sends drafts actions schedules settings memories relationships notes imports "
    "diary alerts contacts"
)


async def _hear(product: Product, payload: dict[str, Any]) -> object:
    (await product.hook(payload)).raise_for_status()
    await product.settled()
    return payload["Data"]["NewMsgId"]


async def _take_back_words(product: Product) -> None:
    product.model.answers["reply"] = "收到"
    for person in (ERASED, FORGOTTEN):
        await product.go_live(person, persona="ayan")
    await _hear(product, callback("我的暗号是抹掉的鲸鱼", chat=ERASED, name="阿抹"))
    (await product.api.delete(f"{A}/people/{ERASED}")).raise_for_status()
    await _hear(product, callback("我的暗号是忘掉的海豚", chat=FORGOTTEN, name="阿忘"))
    await _hear(product, callback("忘记我", chat=FORGOTTEN, name="阿忘"))
    said = await _hear(product, callback("我的暗号是撤回的章鱼"))
    await _hear(product, revoke(said))
    await product.api.put(f"{A}/chats/{GROUP}", json={"blocked": [BLOCKED]})
    await _hear(product, callback("我的暗号是屏蔽的海星", chat=GROUP, sender=BLOCKED, name="阿屏"))


async def _add_the_rest(product: Product) -> None:
    product.gewe.files["cat"] = PICTURE
    said = await _hear(product, image("cat"))
    await _hear(product, quote("这是我家的猫", said, by=LIN, words="[图片]"))
    note = {"text": "集合地点是灵隐寺东门", "chats": ["*"]}
    (await product.api.put(f"{A}/notes/meeting", json=note)).raise_for_status()
    at = f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d} 09:00"
    reminder = calling("set_reminder", at=at, text="浇花", repeat="weekly")
    product.model.answers["reply"] = in_steps(reminder, "好")
    await _hear(product, callback("每周提醒我浇花"))
    product.model.answers["reply"] = in_steps(calling("add_note", text="猫叫年糕"), "记下了")
    await _hear(product, callback("记个笔记，猫叫年糕"))
    product.model.answers |= {"reply": "嗯", "summary": "阿话在讲他的旅行。"}
    await product.go_live(TALKER, persona="ayan", context_tokens=500)
    for day in range(1, 7):
        await _hear(product, callback(f"旅行第{day}天，" + "走了很远的路，" * 9, chat=TALKER))
    await _hear(product, callback("叫本人", chat=TALKER, name="阿话"))


async def _leave_things_waiting(product: Product) -> None:
    await product.go_live(DINER, persona="ayan", tools=["mcp:food"])
    order = calling("food__order", dish="面")
    product.model.answers["reply"] = in_steps(calling("mcp_food"), order, "等本人点头")
    await _hear(product, callback("点碗面", chat=DINER, name="阿食"))
    product.model.answers["reply"] = "还在等的草稿"
    await _hear(product, callback("明天降温吗", chat=MAY, name=NAMES[MAY]))


async def _answers(product: Product) -> dict[str, Any]:
    paths = ["/personas", "/personas/ayan/versions", f"{A}/chats/{LIN}/entries"]
    paths += [f"{A}/{name}" for name in _LISTS.split()]
    paths += [f"/accounts/sandbox/chats/{COACHED}/reviews", "/accounts/sandbox/messages"]
    paths += [f"{A}/runs/{run['id']}" for run in await product.items(f"{A}/runs")]
    paths += [f"{A}/chats/{chat}" for chat in NAMES]
    paths += [f"/accounts/sandbox/chats/{COACHED}/coach"]
    return {path: await product.get(path) for path in paths}


async def _leave_events_in_the_journals(product: Product, nats: Program) -> None:
    """Some that were handled but not yet trimmed, and one that no service has seen."""
    await product.go_live(LATE, persona="ayan")
    await product.go_live(UNHEARD, mode="listen")
    product.model.answers["reply"] = "最后一句"
    await product.hook(callback("还在吗", chat=LATE))

    async def is_sent() -> bool:
        return any(each["state"] == "sent" for each in await product.items(f"{A}/sends", chat=LATE))

    await eventually(is_sent)
    await nats.kill()
    (await product.hook(callback("我养了一只穿山甲", chat=UNHEARD))).raise_for_status()


async def _run(product: Product, *command: str | Path) -> None:
    (await product.run(*command)).check_returncode()


async def _record(folder: Path, database_url: str | None) -> Path:
    """Returns the folder to be packed."""
    (kept := folder / "kept").mkdir()
    food = {"description": "点菜", "command": mcp_command(folder)}
    async with real_nats(folder / "nats") as (nats_url, nats):
        settings = merged(
            showcase.SETTINGS, {"nats_url": nats_url, "tools": {"mcp": {"food": food}}}
        )
        async with running(folder, settings=settings) as product:
            await showcase.fill(product)
            if database_url:
                await product.stop()
                await _run(product, "backup", folder / "move.zip")
                shutil.rmtree(product.data)
                product.configure({"database_url": database_url})
                await _run(product, "restore", "--no-pause", folder / "move.zip")
                await product.start()
            await _take_back_words(product)
            await _add_the_rest(product)
            await _leave_things_waiting(product)
            answers = await _answers(product)
            await _leave_events_in_the_journals(product, nats)
            await product.stop()
            facts = {"stopped_at": datetime.now(UTC).isoformat(), "picture": media_hash(PICTURE)}
            await _run(product, "backup", kept / "backup.zip")
    shutil.copytree(product.data, kept / "data", ignore=shutil.ignore_patterns("run"))
    (kept / "recorded.json").write_text(json.dumps(facts | {"answers": answers}), encoding="utf-8")
    return kept


def _dump(database_url: str, file: Path) -> None:
    command = ["pg_dump", "--inserts", "--no-owner", database_url]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines(keepends=True)
    # Lines that start with a backslash are for psql alone.
    file.write_text("".join(line for line in lines if line[0] != "\\"), encoding="utf-8")


def _pack(folder: Path, archive: Path) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(folder, ".", filter=anonymous)


async def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _pack(await _record(Path(folder), None), target / "sqlite.tar.xz")
    with tempfile.TemporaryDirectory() as folder:
        async with Postgres() as postgres:
            url = await postgres.create_database()
            kept = await _record(Path(folder), url)
            _dump(url, kept / "database.sql")
        _pack(kept, target / "postgres.tar.xz")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
