"""Imports and indexes a million messages inside a control group, while a friend keeps chatting.

Make the group first, with the memory limit to try. On Linux with systemd, this does both:
`systemd-run --user --scope -p MemoryMax=400M -p MemorySwapMax=0 python -m bench.small_server`.
"""

import argparse
import asyncio
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from bench.installs import TOOLS
from bench.twin import made_up
from bench.twin.scale import keep_chatting
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.running.product import YANSHI, running

_PATIENCE_S = 3600


def _unswappable_mib() -> float:
    """Returns the memory of all child processes that the system cannot take back."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            used = child.memory_info()
            total += used.rss - used.shared
    return total / 2**20


async def _sample(samples: list[float]) -> None:
    while True:
        samples.append(_unswappable_mib())
        await asyncio.sleep(0.2)


async def measure(folder: Path, messages: int, group: Path | None) -> None:
    made_up.write_csv(folder / "export.csv", messages)
    joined = (
        ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")] if group else []
    )
    async with running(folder, command=[*joined, YANSHI]) as product:
        await product.go_live(FRIEND, max_rounds=0)
        started, server = time.monotonic(), product.processes()
        waits, samples = list[float](), list[float]()
        chatting = asyncio.create_task(keep_chatting(product, waits))
        sampling = asyncio.create_task(_sample(samples))

        def report(step: str) -> None:
            print(
                f"{step} after {time.monotonic() - started:.0f} s: at most {max(samples):.0f} MiB "
                f"that is not files, now {samples[-1]:.0f}; {len(waits)} replies, the median in "
                f"{statistics.median(waits):.2f} s and the slowest in {max(waits):.2f} s",
                flush=True,
            )

        done = await product.run("import", "export.csv", "--account", "main", timeout=_PATIENCE_S)
        done.check_returncode()
        report("Imported")
        while (await product.get("/audit"))["backlog"] > 10:
            await asyncio.sleep(60)
            report("Indexing")
        assert not chatting.done(), "it stopped replying"
        chatting.cancel()
        audit = await product.settled(_PATIENCE_S)
        sampling.cancel()
        report("Indexed")
        assert all(each.is_running() for each in server), "a process was killed"
        print(audit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.small_server", description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--group", type=Path, help="a control group's folder, for Yanshi to join")
    options = parser.parse_args()
    TOOLS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TOOLS, prefix="bench-") as folder:
        asyncio.run(measure(Path(folder), options.messages, options.group))
