"""How likely the owner was to answer a window. No clock, database or model inside."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from yanshi_contracts.ingest.participation import Participation
from yanshi_contracts.judge.likeness.likelihood import Factor, Ground, Likelihood
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.participation.signals import LINES_READ, Signals, is_follow_up, signals_of
from yanshi_judge.verdicts.throttle import ChatActivity, is_reaction, reserve_of

ORDINARY = Signals(lines_since_own=3, exchange=0, to_another=0, question=0, length=3.5, crowd=2)
"""The line against which each factor is stated."""

_MAX_LINES_WEIGHED = 10
_MIN_OWNER_LINES = 10
_USUAL_SHARE = 0.08
"""Of a group's lines, for the people on whom the weights were fitted."""
_PRIOR_LINES = 200
_PRIOR_ANSWERS = 3
_HABIT_WEIGHT = 0.5
_MIN_DAYS = 5
_RARE_HOURS_SHARE = 0.02
_RARE_HOUR_TIMES = 0.2
_OVERDUE_CHANCES = 1.0
_CALLS_THAT_DOUBLE = 20
_OVERDUE_S = 900
_WORTH_TELLING = math.log(1.2)


@dataclass(frozen=True)
class Weights:
    """A logistic model. `python -m bench.voice.when` fits it."""

    ordinary: float
    """The log odds of the ordinary line."""
    signals: Signals
    needed: float
    """The chance from which the judge model is asked, at talkativeness 0.5."""


WEIGHTS = Weights(
    ordinary=-4.24,
    signals=Signals(
        lines_since_own=-0.7,
        exchange=1.92,
        to_another=-1.68,
        question=0.62,
        length=0.35,
        crowd=-0.41,
    ),
    needed=0.0307,
)


def estimate(
    window: Sequence[StoredLine],
    context: Sequence[StoredLine],
    participation: Participation,
    activity: ChatActivity,
    talkativeness: float,
    weights: Weights = WEIGHTS,
) -> Likelihood | None:
    """Returns the window's likelihood, or None where there is nothing to go by."""
    earlier = context[: -LINES_READ - 1 : -1]
    weighed = [line for line in window if not is_reaction(line)][-_MAX_LINES_WEIGHED:]
    follows_up = any(is_follow_up(line, earlier) for line in weighed)
    if not weighed or not (follows_up or participation.owner_lines):
        return None
    terms = max(
        (_terms(line, earlier, participation, weights) for line in weighed),
        key=lambda each: sum(each.values()),
    )
    chance = 1 / (1 + math.exp(-weights.ordinary - sum(terms.values())))
    # In a small group nearly every line is likely, so the calls go to the likeliest of them.
    thrift = 1 + (activity.calls_over_share / _CALLS_THAT_DOUBLE) ** 8
    reserve = reserve_of(talkativeness) * thrift
    needed = min(1, weights.needed * reserve)
    if follows_up:
        ground = Ground.FOLLOW_UP
    elif chance >= needed:
        ground = Ground.LIKELY
    elif not is_enough(participation):
        ground = Ground.LITTLE_HISTORY
    elif _is_overdue(activity, reserve) and not terms["hour"]:
        ground = Ground.OVERDUE
    else:
        ground = Ground.UNLIKELY
    factors = (
        Factor(name=name, times=round(math.exp(term), 2))
        for name, term in sorted(terms.items(), key=lambda each: -abs(each[1]))
        if abs(term) >= _WORTH_TELLING
    )
    return Likelihood(
        ground=ground, chance=round(chance, 4), needed=round(needed, 4), factors=tuple(factors)
    )


def is_enough(participation: Participation) -> bool:
    """Whether the owner has said enough in a group for a window to be skipped by it."""
    return participation.owner_lines >= _MIN_OWNER_LINES


def habit_terms(line: StoredLine, participation: Participation) -> dict[str, float]:
    """Returns what the owner's own history adds to the line's log odds."""
    if not is_enough(participation):
        return {}
    share = (participation.owner_lines + _USUAL_SHARE * _PRIOR_LINES) / (
        participation.lines + _PRIOR_LINES
    )
    is_rare_hour = _is_rare_hour(int(line.at.timestamp() // 3600 % 24), participation)
    return {
        "share": _HABIT_WEIGHT * math.log(share / _USUAL_SHARE),
        "sender": _HABIT_WEIGHT * math.log(_preference_for(line.sender, participation)),
        "hour": math.log(_RARE_HOUR_TIMES) if is_rare_hour else 0,
    }


def _terms(
    line: StoredLine, earlier: Sequence[StoredLine], participation: Participation, weights: Weights
) -> dict[str, float]:
    """Returns what each signal and habit adds to the ordinary line's log odds."""
    signals = zip(
        Signals._fields, signals_of(line, earlier), ORDINARY, weights.signals, strict=True
    )
    terms = {name: weight * (value - ordinary) for name, value, ordinary, weight in signals}
    return terms | habit_terms(line, participation)


def _preference_for(sender: str, participation: Participation) -> float:
    """Returns how many times more often the owner answers the sender than the whole group."""
    member, members = participation.members.get(sender), participation.members.values()
    if member is None:
        return 1
    rate = sum(each.answers for each in members) / sum(each.lines for each in members)
    return (member.answers + _PRIOR_ANSWERS) / (member.lines * rate + _PRIOR_ANSWERS)


def _is_rare_hour(hour: int, participation: Participation) -> bool:
    """Whether the owner hardly ever speaks in this hour or those beside it."""
    nearby = sum(participation.owner_hours[(hour + step) % 24] for step in (-1, 0, 1))
    is_known = participation.owner_days >= _MIN_DAYS
    return is_known and nearby < _RARE_HOURS_SHARE * participation.owner_lines


def _is_overdue(activity: ChatActivity, reserve: float) -> bool:
    """Whether it is time to ask anyway, or a twin that has gone quiet would never join in again."""
    is_long_ago = activity.at - activity.judged_at >= _OVERDUE_S * reserve
    return is_long_ago or activity.chances_skipped >= _OVERDUE_CHANCES * reserve
