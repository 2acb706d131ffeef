"""A large import while a friend keeps chatting, and then its report."""

import asyncio
import contextlib
import random
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from bench.twin import made_up
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.running.product import Product, running
from yanshi_testkit.waiting import eventually

_BETWEEN_MESSAGES_S = 0.5


async def measure(folder: Path, count: int, form: str) -> None:
    export = folder / f"export.{form}"
    (made_up.write_csv if form == "csv" else made_up.write_json)(export, count)
    async with running(folder) as product:
        await product.go_live(FRIEND, max_rounds=0)
        await _timed(product, "import", "import", str(export), "--account", "main")
        await _timed(product, "report", "report", "--account", "main", "--out", str(folder / "a"))
        await _timed(product, "import again", "import", str(export), "--account", "main")
        await product.stop()
        await _timed(
            product, "report of the file", "report", str(export), "--out", str(folder / "b")
        )


async def measure_upload(folder: Path, count: int) -> None:
    """As the console's pages do it: through the API, in the services' child processes."""
    made_up.write_csv(folder / "export.csv", count)
    async with running(folder) as product:
        await product.go_live(FRIEND, max_rounds=0)
        with (folder / "export.csv").open("rb") as file:
            await _timed_call(product, "uploads/import", files={"file": file})
        await _timed_call(product, "report", json={})
        await _timed_call(product, "distil/groundwork", json={})


async def _timed_call(product: Product, call: str, **request: Any) -> None:
    waits: list[float] = []
    chatting = asyncio.create_task(keep_chatting(product, waits))
    started, others, peak = time.monotonic(), product.processes(), 0
    calling = asyncio.create_task(product.api.post(f"/accounts/main/{call}", **request))
    while not calling.done():
        with contextlib.suppress(psutil.Error):
            new = [each for each in product.processes() if each not in others]
            peak = max([peak, *(each.memory_info().rss for each in new)])
        await asyncio.sleep(0.25)
    chatting.cancel()
    assert calling.result().content.splitlines()[-1].startswith(b'{"result"')
    took, server = time.monotonic() - started, max(each.memory_info().rss for each in others)
    memory = f"child {peak / 2**20:.0f} MiB, server then {server / 2**20:.0f} MiB"
    print(f"{call}: {took:.1f} s, {memory}, slowest live reply {max(waits):.2f} s", flush=True)


async def _timed(product: Product, label: str, *arguments: str) -> None:
    options = ("--config", str(product.config), "--port", str(product.port))
    waits: list[float] = []
    chatting = asyncio.create_task(keep_chatting(product, waits))
    started, peak, cpu = time.monotonic(), 0, 0.0
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "yanshi_cli", *arguments, *options
    )
    process = psutil.Process(child.pid)
    server_cpu = _server_cpu(product)
    while child.returncode is None:
        with contextlib.suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        await asyncio.sleep(0.05)
    took = time.monotonic() - started
    chatting.cancel()
    server_cpu = _server_cpu(product) - server_cpu
    replies = f"; {len(waits)} live replies, the slowest in {max(waits):.2f} s" if waits else ""
    spent = f"CPU {cpu:.1f} s here and {server_cpu:.1f} s in the server"
    print(f"{label}: {took:.1f} s, {peak / 2**20:.0f} MiB, {spent}{replies}", flush=True)


def _server_cpu(product: Product) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in product.processes())


async def keep_chatting(product: Product, waits: list[float]) -> None:
    while await product.ready():
        started, sent = time.monotonic(), len(product.gewe.sent)
        # A kept store has heard the fake's own ids before.
        await product.hook(callback("在吗", id=random.getrandbits(62)))
        await eventually(lambda sent=sent: len(product.gewe.sent) > sent)  # type: ignore[misc]
        waits.append(time.monotonic() - started)
        await asyncio.sleep(_BETWEEN_MESSAGES_S)
