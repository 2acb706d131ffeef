"""`python -m bench.wechat`: a mixed stream beside plain text, and memory while images pass."""

import argparse
import asyncio
import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench import webhook
from bench.traffic import sentence
from yanshi_testkit.fakes import gewe
from yanshi_testkit.fakes.endpoint import message_ids
from yanshi_testkit.running.product import Product, running

CASES = Path(__file__).parent.parent / "tests" / "cases" / "gewe"
CONNECTIONS, GROUPS, ROUNDS = 32, 200, 3
MIB = 2**20


def one_of_each_kind() -> list[dict[str, Any]]:
    cases = [json.loads(file.read_bytes()) for file in sorted(CASES.iterdir())]
    by_kind = {
        "quote" if "quotes" in case["expect"] else case["expect"]["kind"]: case["payload"]
        for case in cases
        if case["expect"] and "Data" in case["payload"]
    }
    return list(by_kind.values())


def stream(count: int, kinds: Sequence[dict[str, Any]]) -> list[bytes]:
    """Each kind as often as any other, over the same groups as plain text."""
    rng = random.Random(0)
    requests = []
    for position in range(count):
        group = f"{rng.randrange(GROUPS)}@chatroom"
        payload = gewe.callback(sentence(rng), chat=group, sender=f"wxid_{rng.randrange(1000)}")
        if kinds:
            payload = json.loads(
                json.dumps(kinds[position % len(kinds)]).replace(gewe.GROUP, group)
            )
            payload["Data"] |= {"NewMsgId": next(message_ids), "CreateTime": int(time.time())}
        requests.append(webhook.encode(payload))
    return requests


async def flood(product: Product, requests: Sequence[bytes]) -> None:
    hook, waiting = webhook.Webhook(product.port), iter(requests)

    async def deliver_in_turn() -> None:
        for request in waiting:
            if not await hook.post(request):
                raise RuntimeError("A callback was refused.")

    await asyncio.gather(*(deliver_in_turn() for _ in range(CONNECTIONS)))
    hook.close()


def cpu_s(product: Product) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in product.processes())


async def rates(folder: Path, count: int) -> None:
    kinds = one_of_each_kind()
    streams: dict[str, list[dict[str, Any]]] = {"text": [], f"{len(kinds)} kinds": kinds}
    taken: dict[str, list[tuple[float, float]]] = {name: [] for name in streams}
    async with running(folder) as product:
        for round_size in (count // 10, *[count] * ROUNDS):
            for name, payloads in streams.items():
                requests = stream(round_size, payloads)
                before_s, started = cpu_s(product), time.perf_counter()
                await flood(product, requests)
                await product.settled(600)
                taken[name].append((time.perf_counter() - started, cpu_s(product) - before_s))
    medians = {
        n: [statistics.median(each) for each in zip(*t[1:], strict=True)] for n, t in taken.items()
    }
    for name, (wall_s, used_s) in medians.items():
        print(f"{name}: {count / wall_s:.0f} a second, {used_s * 1000 / count:.3f} ms of CPU each")
    text, mixed = medians.values()
    print(f"mixed against text: {text[0] / mixed[0]:.0%} by time, {text[1] / mixed[1]:.0%} by CPU")


async def images(folder: Path, count: int) -> None:
    async with running(folder) as product:
        await product.go_live("*", mode="listen")
        for step in range(10):
            keys = [f"image{step}x{number}" for number in range(count // 10)]
            product.gewe.files = {key: b"\x89PNG" + os.urandom(10**6) for key in keys}
            await flood(product, [webhook.encode(gewe.image(key, size=10**6)) for key in keys])
            await product.settled(600)
            files = len(list((product.data / "media").glob("*/*")))
            resident = sum(process.memory_info().rss for process in product.processes())
            print(f"{files} images stored: {resident / MIB:.1f} MiB resident")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000, help="in each round; 0 skips")
    parser.add_argument("--images", type=int, default=1000, help="of 1 MB each; 0 skips")
    options = parser.parse_args()
    for measure, count in ((rates, options.messages), (images, options.images)):
        with tempfile.TemporaryDirectory() as folder:
            if count:
                asyncio.run(measure(Path(folder), count))


if __name__ == "__main__":
    main()
