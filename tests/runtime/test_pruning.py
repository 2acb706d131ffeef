"""The tables that only grow are pruned, and the archive's size is kept without counting it."""

import importlib
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from yanshi_contracts.common.base import Service
from yanshi_judge.tables import usage
from yanshi_outbox.tables import alerts, evidence, sends
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.database.tables import changes
from yanshi_runtime.erasure.eraser import Eraser, Privacy
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.running.harness import Alone, migrated
from yanshi_testkit.running.product import HOOK_PATH

CUTOFF = datetime(2025, 1, 2, tzinfo=UTC)
AGES = {"old": CUTOFF - timedelta(days=1), "new": CUTOFF + timedelta(days=1)}


def row(table, **given):
    """The given values, and a blank one for each other column that needs one."""
    blanks = {"INTEGER": 0, "FLOAT": 0, "BOOLEAN": False, "DATETIME": CUTOFF, "JSON": []}
    needed = (each for each in table.c if not each.nullable and each.name != "seq")
    return {
        c.name: blanks.get(str(c.type), 0 if "INT" in str(c.type) else "") for c in needed
    } | given


async def left_after_retention(settings, service, rows, columns):
    await migrated(settings, service)
    async with open_databases(settings, [service]) as databases:
        database = databases[service]
        await database.write(lambda tx: [tx.insert_new(table, [each]) for table, each in rows])
        declared = importlib.import_module(f"yanshi_{service}.erasure").TABLES
        await Eraser(settings, Clock(), database, Privacy(tables=declared)).expire(CUTOFF)
        return await database.read(
            lambda tx: [sorted(value for (value,) in tx.rows(select(each))) for each in columns]
        )


async def test_old_changes_usage_evidence_and_alerts_go_and_sends_stay(tmp_path, database_url):
    settings = Settings(data_dir=tmp_path, database_url=database_url)
    of_judge, of_outbox = [], []
    for age, at in AGES.items():
        of_judge.append((changes, row(changes, path=age, at=at)))
        of_judge.append((usage, row(usage, key=age, day=at.date(), cost=0)))
        of_outbox.append((alerts, row(alerts, id=age, at=at)))
        of_outbox.append((sends, row(sends, id=age, text=age, settled_at=at)))
        of_outbox.append((evidence, row(evidence, send=age)))

    assert await left_after_retention(
        settings, Service.JUDGE, of_judge, (changes.c.path, usage.c.key)
    ) == [["new"], ["new"]]
    assert await left_after_retention(
        settings, Service.OUTBOX, of_outbox, (alerts.c.id, evidence.c.send, sends.c.text)
    ) == [["new"], ["new"], ["new", "old"]]


async def test_the_kept_count_follows_callbacks_repeats_imports_and_undoing(world):
    async with Alone(Service.INGEST, world) as ingest:

        async def archived():
            return (await ingest.get("/backlog"))["archived"]

        first = callback("一")
        for payload in (first, first, callback("二")):
            await ingest.http.post(HOOK_PATH, json=payload)
        line = {
            "chat": FRIEND,
            "sender": FRIEND,
            "sender_name": "阿林",
            "at": AGES["old"].isoformat(),
        }
        items = [line | {"id": f"h{number}", "text": "旧话"} for number in range(3)]
        await ingest.api.post("/accounts/main/messages", json={"items": items})
        assert await archived() == 5

        await ingest.stop()
        await ingest.start()
        await ingest.api.delete(f"/accounts/main/chats/{FRIEND}/imports")
        assert await archived() == len(await ingest.items("/accounts/main/messages")) == 2
