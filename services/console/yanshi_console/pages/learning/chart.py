"""Where the readiness chart's marks stand: twelve weeks across, and 0 to 100% up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from yanshi_contracts.judge.likeness.readiness import Week

SHARES = ("agreement", "kept", "nearness", "stop_rate")

_WEEKS = 12
_LABEL_EVERY = 3
_FEW = 5


@dataclass(frozen=True)
class Point:
    week: date
    share: float
    x: float
    """In percent of the plot, as is `y`."""
    y: float
    is_faint: bool
    """The owner judged so little that week that the share says little."""


@dataclass(frozen=True)
class Chart:
    series: dict[str, list[Point]]
    weeks: list[tuple[date, float]]
    levels: list[tuple[int, float]]


def chart(weeks: Sequence[Week], today: date) -> Chart:
    monday = today - timedelta(days=today.weekday())

    def x(week: date) -> float:
        return round(95 - 80 * (monday - week).days / 7 / (_WEEKS - 1), 2)

    def y(share: float) -> float:
        return round(85 - 80 * share, 2)

    series = {
        name: [
            Point(
                week.starts_on, share, x(week.starts_on), y(share), week.turns + week.rated < _FEW
            )
            for week in weeks
            if (share := getattr(week, name)) is not None
        ]
        for name in SHARES
    }
    labelled = [monday - timedelta(weeks=back) for back in range(0, _WEEKS, _LABEL_EVERY)]
    levels = [(percent, y(percent / 100)) for percent in (0, 50, 100)]
    return Chart(series, [(week, x(week)) for week in labelled], levels)
