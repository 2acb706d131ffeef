"""Which lines of a group reach the judge model, against those that a real member answered.

Each log's five most active people are the owner in turn. The log goes line by line through the
judge's own rules and ingest's own counts, which see only earlier lines. The judge model replies
where the person did. Weights and the needed chance are fitted on the other logs.
"""

import argparse
import asyncio
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.ingest.participation import CountParticipation, Participation
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.turns import Verdict
from yanshi_ingest.participation.counting import count
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.participation.counts import ParticipationCounts
from yanshi_judge.participation.estimate import ORDINARY, WEIGHTS, Weights, estimate, habit_terms
from yanshi_judge.participation.signals import LINES_READ, Signals, signals_of
from yanshi_judge.verdicts import throttle
from yanshi_judge.verdicts.guards import Guard

OWNERS = 5
TALKATIVENESS = 0.5
SHARE_ASKED = 0.243
"""Of all lines, which the needed chance is fitted to."""


@dataclass(frozen=True)
class Seat:
    """A log as one of its people's account would hear it."""

    lines: list[StoredLine]
    answered: set[str]
    counts: list[Participation]
    """What the judge holds at each line."""


async def seat_of(rows: list[dict[str, Any]], owner: str) -> Seat:
    own = [row for row in rows if row["sender"] == owner]
    name = re.compile(rf"(?<![a-z0-9]){re.escape(own[0]['sender_name'])}(?![a-z0-9])", re.I)
    lines = [_line(seq, row, owner, name) for seq, row in enumerate(rows)]
    archive: list[Any] = []

    async def ask(_: CountParticipation) -> Participation:
        return count(archive)

    kept, counts = ParticipationCounts(ask), []
    for line in lines:
        archive.append(SimpleNamespace(**line._asdict(), quotes=None))
        counts.append(await kept.of(("main", "group"), line.at))
    return Seat(lines, {each for row in own for each in row["replies_to"] or ()}, counts)


def _line(seq: int, row: dict[str, Any], owner: str, name: re.Pattern[str]) -> StoredLine:
    at, is_own = datetime.fromisoformat(row["at"]), row["sender"] == owner
    return StoredLine(
        seq=seq,
        id=row["id"],
        sender=row["sender"],
        sender_name=row["sender_name"],
        origin=Origin.OWNER if is_own else Origin.OTHER,
        at=at,
        text=row["text"],
        addressed=not is_own and name.search(row["text"]) is not None,
        in_group=True,
        sources=None,
        archived_at=at,
        extra=None,
        declined=None,
        revoked=False,
    )


def replay(seat: Seat, weights: Weights | None) -> Counter[str]:
    """Counts what reaches the judge model. With no weights, only the fixed guards apply."""
    activity, settings = throttle.ChatActivity(), ChatSettings()
    tally = Counter(lines=len(seat.lines))
    for line, counts in zip(seat.lines, seat.counts, strict=True):
        if line.origin == Origin.OWNER:
            continue
        window, is_answered, likelihood = [line], line.id in seat.answered, None
        if activity.alone_with not in (None, line.sender):
            activity = throttle.after_joining(activity)
        activity = throttle.after_hearing(activity, window, TALKATIVENESS, line.at.timestamp())
        if weights and not line.addressed:
            context = seat.lines[: line.seq]
            likelihood = estimate(window, context, counts, activity, TALKATIVENESS, weights)
        guard = throttle.reason_to_skip(activity, window, settings, TALKATIVENESS, likelihood)
        if guard:
            activity = throttle.after_skip(activity, window, likelihood)
        else:
            verdict = Verdict.REPLY if is_answered else Verdict.SILENCE
            activity = throttle.after_verdict(activity, window, verdict, TALKATIVENESS)
        tally.update(others=1, asked=not guard)
        if is_answered and not line.addressed:
            tally.update(["answered", guard or "reached"])
    return tally


def examples_of(seats: Sequence[Seat]) -> np.ndarray:
    """Returns a row for each unnamed line: answered, the habits' log odds, 1, and the signals."""
    return np.array(
        [
            [
                line.id in seat.answered,
                sum(habit_terms(line, counts).values()),
                1,
                *np.subtract(signals_of(line, seat.lines[: line.seq][::-1][:LINES_READ]), ORDINARY),
            ]
            for seat in seats
            for line, counts in zip(seat.lines, seat.counts, strict=True)
            if line.origin == Origin.OTHER and not line.addressed
        ]
    )


def fit(examples: np.ndarray, seats: Sequence[Seat]) -> Weights:
    """Fits the weights by Newton's method, and then the needed chance to `SHARE_ASKED`."""
    answered, habits, signals = examples[:, 0], examples[:, 1], examples[:, 2:]
    found = np.zeros(signals.shape[1])
    for _ in range(10):
        chance = 1 / (1 + np.exp(-habits - signals @ found))
        curvature = (signals.T * chance * (1 - chance)) @ signals
        found += np.linalg.solve(curvature, signals.T @ (answered - chance))
    ordinary, *rest = found.round(2).tolist()
    weights = Weights(ordinary, Signals(*rest), needed=0.03)
    tally = total(seats, weights)
    # The calls fall about with the square root of the needed chance.
    excess = tally["asked"] / tally["lines"] / SHARE_ASKED
    return replace(weights, needed=round(weights.needed * excess**2, 4))


def total(seats: Sequence[Seat], weights: Weights | None) -> Counter[str]:
    return sum((replay(seat, weights) for seat in seats), Counter())


def report(title: str, tally: Counter[str]) -> None:
    missed = {key.value: n for key, n in tally.most_common() if isinstance(key, Guard)}
    print(
        f"{title}: {tally['reached'] / tally['answered']:.1%} of {tally['answered']} unnamed, "
        f"answered lines reach the judge. It is asked about {tally['asked'] / tally['lines']:.1%} "
        f"of all lines ({tally['asked'] / tally['others']:.1%} of others'). Missed by: {missed}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.voice.when", description=__doc__)
    parser.add_argument("log", type=Path, help="a messages.jsonl with `replies_to`")
    parser.add_argument("--no-fit", action="store_true", help="score only the shipped weights")
    options = parser.parse_args()
    if not options.log.is_file():
        parser.error(f"{options.log} is not a file: name a messages.jsonl")
    logs = defaultdict(list)
    for row in map(json.loads, options.log.read_text(encoding="utf-8").splitlines()):
        logs[row["chat"]].append(row)
    seats = {
        chat: [
            asyncio.run(seat_of(rows, owner))
            for owner, _ in Counter(row["sender"] for row in rows).most_common(OWNERS)
        ]
        for chat, rows in logs.items()
    }
    everyone = [seat for some in seats.values() for seat in some]
    report("The fixed guards alone", total(everyone, None))
    report("The shipped weights", total(everyone, WEIGHTS))
    if options.no_fit or len(seats) < 2:
        return
    examples = {chat: examples_of(some) for chat, some in seats.items()}

    def fitted_on(chats: Sequence[str]) -> Weights:
        some = [seat for chat in chats for seat in seats[chat]]
        return fit(np.vstack([examples[chat] for chat in chats]), some)

    print("Fitted on all logs:", fitted_on(list(seats)), flush=True)
    left_out = (
        total(seats[chat], fitted_on([other for other in seats if other != chat])) for chat in seats
    )
    report("Each log left out of the fitting", sum(left_out, Counter()))


if __name__ == "__main__":
    main()
