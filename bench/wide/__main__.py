"""Fills a store once, then times each console page, search, GET, command and an erasure."""

import argparse
import asyncio
import contextlib
import hashlib
import os
import shutil
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode

from bench.installs import TOOLS
from bench.wide import targets
from bench.wide.erasing import time_erasure
from bench.wide.filling import fill
from bench.wide.made_up import Size, account_name, chat_id
from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_runtime.database.revisions import revision_folders
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import FakeGewe
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.product import Product
from yanshi_testkit.servers.postgres import Postgres

TARGET_MS = 200
REPEATS = 5
LIVE_CHATS = 50
PATIENCE_S = 3600
KINDS = ("pages", "searches", "calls", "commands", "erasure")


class Timed(NamedTuple):
    ms: float
    what: str


async def main(options: argparse.Namespace) -> None:
    size = Size(options.messages, options.chats, options.accounts)
    database = "postgres" if options.postgres else "sqlite"
    name = f"wide-{size.messages}-{size.chats}-{size.accounts}-{database}"
    folder: Path = options.folder or TOOLS / name
    others = {account_name(n): {"endpoint": "sandbox"} for n in range(1, size.accounts)}
    settings: dict[str, Any] = {"retention_days": 0, "memory": {"daily_tokens": 0}}
    settings["accounts"] = others
    async with contextlib.AsyncExitStack() as stack:
        if options.postgres:
            postgres = await stack.enter_async_context(Postgres())
            settings["database_url"] = await postgres.create_database()
        gewe = await stack.enter_async_context(FakeGewe())
        model = await stack.enter_async_context(ScriptedModel())
        product = Product(folder, gewe, model, settings=settings, split=options.split)
        is_new = await _fill_unless_kept(product, size, keep=not options.postgres)
        await stack.enter_async_context(product)
        if is_new:
            for number in range(min(LIVE_CHATS, size.chats)):
                await product.go_live(chat_id(number), account=size.account(number))
        while (await product.get("/reindex"))["waiting"]:  # noqa: ASYNC110
            await asyncio.sleep(1)
        await product.settled(PATIENCE_S)
        print(f"{size}, {database}{', split' * options.split}, in {folder}")
        await _measure(product, size, options.only or KINDS, options.worst)
        await product.stop()


async def _fill_unless_kept(product: Product, size: Size, *, keep: bool) -> bool:
    """A kept store is filled again once any service's tables have changed."""
    revisions = sorted(
        {f for each in STATEFUL_SERVICES for at in revision_folders(each) for f in at.glob("*.py")}
    )
    tables = hashlib.sha256(b"".join(file.read_bytes() for file in revisions)).hexdigest()
    mark, wanted = product.folder / "filled", f"{size} {tables}"
    if keep and mark.exists() and mark.read_text() == wanted:
        return False
    if product.data.exists() and not mark.exists():
        raise SystemExit(f"{product.data} was not filled by this benchmark, so it is left alone.")
    mark.write_text("unfinished")
    shutil.rmtree(product.data, ignore_errors=True)
    product.data.mkdir()
    print("Filling the store…", flush=True)
    await fill(Settings.model_validate(product.settings | {"data_dir": product.data}), size)
    mark.write_text(wanted if keep else "in PostgreSQL")
    return True


async def _measure(product: Product, size: Size, kinds: Iterable[str], worst: int) -> None:
    values = await targets.examples(product, size)
    searches = list(targets.searches(values))
    addresses = {
        "pages": targets.pages(values),
        "searches": [f"/search?{urlencode(each)}" for each in searches],
        "calls": list(targets.calls(await product.get("/openapi.json"), values)),
    }
    for kind in kinds:
        if kind == "erasure":
            await time_erasure(product)
            continue
        if kind == "commands":
            timed = [await _time_command(product, each) for each in targets.commands(values)]
            _show("Commands, once each", timed, worst)
            continue
        timed = [await _time_get(product, address) for address in addresses[kind]]
        late = sum(each.ms > TARGET_MS for each in timed)
        _show(f"{kind.title()}: {late} of {len(timed)} over {TARGET_MS} ms", timed, worst)
        if kind == "searches":
            timed = [await _time_whole_search(product, each) for each in searches]
            _show("Searches, carried on to a pageful or to the archive's end", timed, worst)


async def _time_get(product: Product, address: str) -> Timed:
    """The median. The first answer also loads code and fills caches, so it is given apart."""

    async def once() -> tuple[float, str]:
        started = time.perf_counter()
        answer = await product.http.get(address, headers=product.api.headers)
        status = "" if answer.is_success else f", HTTP {answer.status_code}"
        return 1000 * (time.perf_counter() - started), status

    first_ms, status = await once()
    cpu_before = _cpu_ms(product)
    took = [(await once())[0] for _ in range(REPEATS)]
    cpu_ms = (_cpu_ms(product) - cpu_before) / REPEATS
    notes = f"CPU {cpu_ms:.0f}, first {first_ms:.0f}{status}"
    return Timed(statistics.median(took), f"{unquote(address)} ({notes})")


def _cpu_ms(product: Product) -> float:
    """Of the product without PostgreSQL. On a busy machine it says more than the clock."""
    return 1000 * sum(sum(process.cpu_times()[:2]) for process in product.processes())


async def _time_whole_search(product: Product, search: dict[str, str]) -> Timed:
    started, found, calls, cursor = time.perf_counter(), 0, 0, ""
    while cursor is not None and found < 40:
        page = await product.get(f"{targets.MAIN}/search", limit=40, cursor=cursor, **search)
        found, calls, cursor = found + len(page["items"]), calls + 1, page["next"]
    took_ms = 1000 * (time.perf_counter() - started)
    return Timed(took_ms, f"{' in '.join(search.values())} ({found} found, calls: {calls})")


async def _time_command(product: Product, words: list[str]) -> Timed:
    started = time.perf_counter()
    done = await product.run(*words, timeout=PATIENCE_S)
    status = f" (exit {done.returncode})" if done.returncode else ""
    return Timed(1000 * (time.perf_counter() - started), f"yanshi {' '.join(words)}{status}")


def _show(title: str, timed: list[Timed], worst: int) -> None:
    load = f" Load {os.getloadavg()[0]:.1f}." if hasattr(os, "getloadavg") else ""
    print(f"\n{title}.{load}")
    for each in sorted(timed, reverse=True)[: worst or None]:
        print(f"{each.ms:9,.0f} ms  {each.what}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.wide", description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000, help="0 is an empty store")
    parser.add_argument("--chats", type=int, default=2000)
    parser.add_argument("--accounts", type=int, default=1)
    parser.add_argument("--postgres", action="store_true", help="its store is not kept")
    parser.add_argument("--split", action="store_true")
    parser.add_argument("--folder", type=Path, help="where the store is kept; by default in .tools")
    parser.add_argument("--only", choices=KINDS, action="append")
    parser.add_argument("--worst", type=int, default=0, help="show only this many of each kind")
    asyncio.run(main(parser.parse_args()))
