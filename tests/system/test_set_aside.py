"""What was set aside is listed, retried and discarded: by the API, the command and the console."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import insert

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_outbox.tables import alerts
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.set_aside import set_aside_item
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.fakes.recorder import Recorder
from yanshi_testkit.running.console import signed_in, text_of
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"


def leave_failures(product, send):
    """Write what a release with bugs would have left behind."""
    now = datetime.now(UTC)
    event = OwnerAlerted(account="main", cause="a:1", title="事件里的话", at=now)
    erasure = WordsWithdrawn(account="main", person="wxid_gone", at=now + timedelta(seconds=1))
    failures = {
        Service.INGEST: [(erasure.subject, erasure.model_dump_json())],
        Service.JUDGE: [("yanshi.event.message.archived.v1", '{"text": "读不懂的话"}')],
        Service.OUTBOX: [
            (event.subject, event.model_dump_json()),
            ("alerts", "main/b:1"),
            ("sends", send),
        ],
    }
    for service, some in failures.items():
        with sqlite_engine(sqlite_path(product.data, service)).begin() as connection:
            for what, payload in some:
                set_aside_item(Tx(connection), what, payload, KeyError(), now)
            if service is Service.OUTBOX:
                job = {"id": "main/b:1", "cause": "b:1", "title": "任务里的话", "people": []}
                connection.execute(insert(alerts), event.model_dump() | job)


async def test_what_was_set_aside_is_retried_and_nothing_is_sent_twice(tmp_path):
    async with Recorder() as phone:
        settings = {"alert_urls": [phone.url.replace("http", "json", 1)]}
        async with running(tmp_path, settings=settings) as product:
            await product.go_live(FRIEND)
            await product.hook(callback("在吗"))
            await product.hook(callback("该被抹掉的话", chat="wxid_gone"))
            await product.settled()
            [send] = await product.items(f"{MAIN}/sends")
            await product.stop()
            leave_failures(product, send["id"])
            await product.start()
            await product.settled()

            assert [each["text"] for each in await product.items(f"{MAIN}/messages")] == [
                "在吗",
                send["text"],
            ]
            listed = await product.items("/set-aside", limit=1)
            ids = {item["what"]: item["id"] for item in listed}
            assert len(listed) == len(ids) == 4 and "的话" not in str(listed)

            await in_the_console(product, ids[OwnerAlerted.subject])
            retried = await product.run("set-aside", "--retry")
            outcomes = dict(line.split(": ") for line in retried.stdout.splitlines())
            assert retried.returncode == 1
            assert outcomes.pop(ids["alerts"]).startswith("queued")
            assert outcomes.pop(ids["sends"]).startswith("over")
            [(unreadable, outcome)] = outcomes.items()
            assert outcome == "failed again"

            for status in (200, 404):
                assert (await product.api.delete(f"/set-aside/{unreadable}")).status_code == status
            await eventually(lambda: len(phone.requests) == 2)
            assert {each.json()["title"] for each in phone.requests} == {"事件里的话", "任务里的话"}
            assert (await product.settled())["violations"] == []
            assert len(product.gewe.sent) == 1


async def in_the_console(product, id):
    async with signed_in(product) as console:
        shown = text_of(await console.submit("/audit", f"/set-aside/{id}/retry"))
    assert "It was handled this time" in shown and "Retried work that was set aside" in shown
