"""Measure Yanshi and AstrBot in turn, on the same scripted model and the same traffic."""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from pathlib import Path

import uvloop

from bench.astrbot import astrbot
from bench.contender import Contender, yanshi
from bench.figures import MEASUREMENTS, Entry, Figure, Results, fsync_ms
from bench.installs import ASTRBOT_VERSION, TOOLS, install_astrbot, install_yanshi
from bench.plot import plot
from yanshi_testkit.models.scripted import ScriptedModel

Builder = Callable[[Path, ScriptedModel], AbstractAsyncContextManager[Contender]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    parser.add_argument("--figures", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument("--only", choices=["yanshi", "astrbot"], help="skip the other one")
    parser.add_argument("--checkout", action="store_true", help="run the checkout, not its wheel")
    parser.add_argument("--under", default="", help="a command to run Yanshi under, as a profiler")
    parser.add_argument("--split", action="store_true", help="run `yanshi up --split`")
    parser.add_argument("--postgres", action="store_true", help="run Yanshi on PostgreSQL")
    parser.add_argument(
        "--speak",
        default="addressed",
        choices=["addressed", "judged"],
        help="`judged` skips traffic",
    )
    parser.add_argument("--check", action="store_true", help="leave the check of replies on")
    parser.add_argument("--plot", type=Path, help="also draw the ratios into this SVG file")
    options = parser.parse_args()
    if options.speak == "judged":
        # The scripted judge would join in on every window, not only on mentions.
        options.figures = [
            name for name in options.figures if name not in ("traffic", "full-store")
        ]
    return options


@asynccontextmanager
async def fresh(build: Builder) -> AsyncIterator[Contender]:
    # The system's temporary folder may be in memory, where an fsync costs nothing.
    with tempfile.TemporaryDirectory(dir=TOOLS, prefix="bench-") as folder:
        async with ScriptedModel() as model, build(Path(folder), model) as contender:
            contender.model = model
            yield contender
            await contender.program.stop()


def entries(options: argparse.Namespace) -> list[Entry]:
    chosen = []
    build: Builder
    if options.only != "astrbot":
        venv = Path(sys.prefix) if options.checkout else install_yanshi()
        command = [*shlex.split(options.under), str(venv / "bin" / "yanshi")]
        build = partial(
            yanshi,
            command=command,
            split=options.split,
            on_pg=options.postgres,
            speak=options.speak,
            check=options.check,
        )
        chosen.append(Entry("Yanshi", venv, partial(fresh, build)))
    if options.only != "yanshi":
        venv = install_astrbot()
        build = partial(astrbot, command=venv / "bin" / "astrbot")
        chosen.append(Entry(f"AstrBot {ASTRBOT_VERSION}", venv, partial(fresh, build)))
    return chosen


def table(results: dict[str, Results]) -> str:
    compared = len(results) == 2
    heading = ["Figure", *results, *["Better by"] * compared]
    rows = [heading, ["---"] + ["---:"] * (len(heading) - 1)]
    for figure in next(iter(results.values())):
        values = [column[figure] for column in results.values()]
        cells = [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values]
        shown = f"{ratio:.2f}×" if compared and (ratio := _ratio(figure, *values)) else ""
        rows.append([figure.name, *cells, *([shown] if compared else [])])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _ratio(figure: Figure, ours: float, theirs: float) -> float | None:
    above, below = (ours, theirs) if figure.more_is_better else (theirs, ours)
    return above / below if above and below else None


def main() -> None:
    options = parse_options()
    TOOLS.mkdir(exist_ok=True)
    contenders = entries(options)
    results: dict[str, Results] = {entry.name: {} for entry in contenders}
    for name in options.figures:
        print(f"Measuring {name}", file=sys.stderr)
        for entry, found in zip(
            contenders, uvloop.run(MEASUREMENTS[name](contenders)), strict=True
        ):
            results[entry.name] |= found
    print(table(results))
    if options.plot and len(results) == 2:
        ours, theirs = results.values()
        ratios = {
            figure.plotted_as: ratio
            for figure in ours
            if figure.plotted_as and (ratio := _ratio(figure, ours[figure], theirs[figure]))
        }
        options.plot.write_text(plot(ratios, contenders[1].name), encoding="utf-8")
    print(f"\n{os.cpu_count()} cores. The disk's fsync takes {fsync_ms(TOOLS):.2f} ms.")


if __name__ == "__main__":
    main()
