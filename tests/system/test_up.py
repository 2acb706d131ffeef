"""`yanshi up`: its first run, its refusals, and carrying on after a kill."""

import socket
import tomllib

import pytest

from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.running.product import YANSHI, Product, running
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

NOT_NEEDED_FOR_A_REPLY = ("alembic", "asyncpg", "grpc", "jinja2", "numpy", "qdrant_client", "rich")


@pytest.fixture(autouse=True)
def real_command(monkeypatch):
    monkeypatch.setattr(Product, "may_fork", False)


def imported_modules(product):
    return {line.rpartition("|")[2].strip() for line in product.log().splitlines()}


async def test_with_no_settings_the_sandbox_answers_through_a_stand_in(tmp_path, gewe, model):
    product = Product(tmp_path, gewe, model)
    product.config.unlink()
    port = ["--port", str(product.port)]
    product.program = Program([YANSHI, "up", *port], tmp_path / "yanshi.log", product.env)
    async with product:
        done = await product.run("chat", *port, options=False, input="你好\n在吗\n")

        assert done.stdout.count("[reply]") == done.stdout.count("twin> 我是替身模型") == 2
        assert f"chat --port {product.port}" in product.log()
        written = product.config.read_text(encoding="utf-8")
        assert "# [models.default]" in written
        assert tomllib.loads(written)["admin_token"] not in product.log()
        assert product.config.stat().st_mode & 0o077 == 0


async def test_a_wrong_start_gets_one_line_and_a_missing_secret_is_made(tmp_path, gewe, model):
    settings = {"accounts": {"main": {"hook_secret": None}}}
    async with Product(tmp_path, gewe, model, settings=settings) as product:

        async def refusal(*options):
            done = await product.run("up", *product.options, *options, options=False)
            assert done.returncode != 0 and done.stderr.count("\n") == 1, done.stderr
            return done.stderr

        assert "already running" in await refusal()
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = str(taken.getsockname()[1])
            assert "--port" in await refusal("--data", "other", "--port", port)
        secret = tomllib.loads(product.config.read_text())["accounts"]["main"]["hook_secret"]
        assert (await product.http.post(f"/hooks/main/{secret}", json=callback())).is_success
        product.configure({"admin_tokn": "x"})
        assert "admin_tokn" in await refusal()


async def test_after_a_kill_every_waiting_reply_is_delivered_once(tmp_path):
    chats = [f"wxid_{number}" for number in range(100)]
    async with running(tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"}) as product:
        assert "openai" not in imported_modules(product), "/readyz does not wait for it"
        await product.go_live("*")
        product.model.hold()
        for chat in chats:
            await product.hook(callback(chat=chat))
        await eventually(lambda: len(product.model.requests) == 100)
        await product.kill()
        product.model.release()
        await product.start()

        assert (await product.settled())["violations"] == []
        assert sorted(sent.chat for sent in product.gewe.sent) == sorted(chats)
        assert "openai" in imported_modules(product)
        assert not imported_modules(product).intersection(NOT_NEEDED_FOR_A_REPLY)


async def test_split_restarts_a_dead_child_and_outlives_a_dead_supervisor(tmp_path):
    async with running(tmp_path, split=True) as product:
        await product.go_live(FRIEND)
        supervisor, *children = product.processes()
        for child in children:
            if child.name() == "nats-server" or "judge" in child.cmdline():
                child.kill()
        await product.hook(callback())
        await eventually(lambda: product.gewe.sent)
        await product.settled()

        supervisor.kill()
        await eventually(lambda: not product.processes())


@pytest.mark.parametrize("service", ["judge", "console"])
async def test_one_service_says_what_it_lacks(tmp_path, gewe, model, service):
    done = await Product(tmp_path, gewe, model).run("serve", service)

    assert done.stderr.count("\n") == 1 and " is not set" in done.stderr
