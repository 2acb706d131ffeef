"""Strike a loaded Yanshi with seeded faults, and check that nothing is lost or repeated."""

import argparse
import json
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import uvloop

from bench.chaos.checks import answered_share, judge
from bench.chaos.deployment import Topology
from bench.chaos.evidence import Evidence
from bench.chaos.run import Plan, run
from bench.installs import TOOLS

FULL_FROM = 10_000
"""Messages. In a shorter run, a few faults can cost a large share of the replies."""
FLOORS = {"min_answered": 0.9, "min_proven": 0.5}
SHORT = {"messages": 1500, "faults": 14, "addressed": 0.15}


def parse_options() -> tuple[Plan, bool]:
    parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
    parser.add_argument(
        "--topology",
        type=Topology,
        choices=list(Topology),
        default=Topology.ONE,
        help="SQLite in one process or split, or replicas on PostgreSQL",
    )
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1, help="fixes the traffic and the faults")
    parser.add_argument("--rate", type=float, default=600, help="messages a second, at most")
    parser.add_argument("--addressed", type=float, default=0.03, help="the share for the twin")
    parser.add_argument("--short", action="store_true", help="each kind of fault once, for CI")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a clean run too")
    if parser.parse_args().short:
        parser.set_defaults(**SHORT)
    options = vars(parser.parse_args())
    del options["short"]
    keep = options.pop("keep")
    return Plan(**options), keep


def report(evidence: Evidence, broken: dict[str, list[str]]) -> None:
    def tally(names: Iterable[object]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in Counter(names).most_common())

    print(f"{len(evidence.said):,} messages acknowledged, in {len(evidence.runs):,} runs")
    print(f"{len(evidence.strikes)} faults: {tally(strike.kind for strike in evidence.strikes)}")
    print(f"Replies: {tally(run['outcome'] for run in evidence.runs if run['verdict'] == 'reply')}")
    print(f"Sends: {tally(send['state'] for send in evidence.sends)}")
    print(f"{len(evidence.arrived):,} arrived at the endpoint")
    print(f"{answered_share(evidence):.1%} of addressed messages were answered")
    proven = (f"{name} {f.proven}/{f.rounds}" for name, f in evidence.features.items())
    print(f"Rounds seen through: {', '.join(proven)}\n")
    for name, cases in broken.items():
        print(f"{len(cases):6,} {name.replace('_', ' ')}")
        for case in cases[:10]:
            print(f"         {case}")


def main() -> int:
    plan, keep = parse_options()
    TOOLS.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=TOOLS, prefix="chaos-"))
    print(f"Topology {plan.topology}, seed {plan.seed}, in {folder}", flush=True)
    floors: dict[str, Any] = FLOORS if plan.messages >= FULL_FROM else {}
    evidence, started, clean = Evidence(**floors), time.monotonic(), False
    try:
        uvloop.run(run(plan, folder, evidence))
        broken = judge(evidence)
        report(evidence, broken)
        clean = not any(broken.values())
    finally:
        print(f"\n{'Clean' if clean else 'FAILED'} after {time.monotonic() - started:.0f} s.")
        if clean and not keep:
            shutil.rmtree(folder)
        else:
            kept = json.dumps(asdict(evidence), ensure_ascii=False, default=list)
            (folder / "evidence.json").write_text(kept, encoding="utf-8")
            print(f"The logs, the data and evidence.json are in {folder}")
    return 0 if clean else 1


if __name__ == "__main__":
    raise SystemExit(main())
