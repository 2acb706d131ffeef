"""A new bot learns its owner, in the terminal and in the console."""

import asyncio
import tomllib

import pytest

from yanshi_testkit.fakes.telegram import OWNER, OWNER_CHAT, FakeTelegram, update
from yanshi_testkit.running.console import signed_in, text_of
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.thorough
PAIRING = "/accounts/tg/pairing"


@pytest.fixture
async def fake():
    async with FakeTelegram() as fake:
        yield fake


@pytest.fixture
async def product(tmp_path, fake):
    async with running(tmp_path, settings={"accounts": {"tg": fake.settings}}) as product:
        yield product


def accounts(product):
    return tomllib.loads(product.config.read_text(encoding="utf-8"))["accounts"]


async def send_the_new_code(product, fake):
    async def code():
        pairing = (await product.api.get(PAIRING)).json()
        return pairing.get("state") == "waiting" and pairing["code"]

    fake.push(update(await eventually(code, 60), chat=OWNER_CHAT))


async def test_login_writes_the_owner_only_after_a_yes_and_the_bot_then_obeys(product, fake):
    assert "yanshi login tg" in (await product.run("doctor")).stdout
    refused, _ = await asyncio.gather(
        product.run("login", "tg", input="n\n"), send_the_new_code(product, fake)
    )
    assert refused.returncode != 0 and "owner_ids" not in accounts(product)["tg"]

    done, _ = await asyncio.gather(
        product.run("login", "tg", input="y\n"), send_the_new_code(product, fake)
    )
    assert done.returncode == 0 and "小偃" in done.stdout and "@yanshi_bot" in done.stdout, (
        done.stderr
    )
    assert accounts(product)["tg"]["owner_ids"] == [OWNER]
    assert {each["owner_chat"] for each in accounts(product).values()} == {f"tg/{OWNER_CHAT}"}

    await eventually(
        lambda: [body["timeout"] for body in fake.called("getUpdates")].count(0) > 1, 60
    )
    fake.push(update("状态", chat=OWNER_CHAT))
    await eventually(lambda: fake.texts(OWNER_CHAT), 60)


async def test_the_console_writes_the_owner_only_from_this_machine(product, fake):
    page = "/pairing?account=tg"
    async with signed_in(product, "zh") as console:
        assert "配对" in await console.read("/start?account=tg")
        await console.submit(page, "/pairing/start")
        await send_the_new_code(product, fake)

        async def is_claimed():
            return "小偃" in await console.read(page)

        await eventually(is_claimed)
        assert "已经变了" in text_of(await console.submit(page, "/pairing/confirm", person="1"))
        console.http.headers["Forwarded"] = "for=192.0.2.1"
        assert "yanshi login tg" in text_of(await console.submit(page, "/pairing/confirm"))
        assert "owner_ids" not in accounts(product)["tg"]
        del console.http.headers["Forwarded"]
        assert "现在是主人了" in text_of(await console.submit(page, "/pairing/confirm"))

    assert accounts(product)["tg"]["owner_ids"] == [OWNER]
