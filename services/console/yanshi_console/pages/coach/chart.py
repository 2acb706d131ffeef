"""Where the mood chart's marks stand. The scale is fixed, so a flat month looks flat."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from yanshi_contracts.responder.coaching import Review

DAYS = 28


@dataclass(frozen=True)
class Point:
    day: date
    mood: int
    x: float
    """In percent of the plot, as is `y`."""
    y: float
    follows: "Point | None"
    """The day before, if it has a mood. No line is drawn across a day that has none."""


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    weeks: list[tuple[date, float]]
    levels: list[tuple[int, float]]


def chart(reviews: Sequence[Review]) -> Chart:
    """The four weeks that end with the latest review."""
    last = max(review.day for review in reviews)

    def x(day: date) -> float:
        return round(95 - 86 * (last - day).days / (DAYS - 1), 2)

    def y(mood: int) -> float:
        return 101 - 19 * mood

    points: dict[date, Point] = {}
    for each in sorted(reviews, key=lambda review: review.day):
        if each.mood is not None and (last - each.day).days < DAYS:
            before = points.get(each.day - timedelta(days=1))
            points[each.day] = Point(each.day, each.mood, x(each.day), y(each.mood), before)
    weeks = [last - timedelta(days=back) for back in range(0, DAYS, 7)]
    levels = [(mood, y(mood)) for mood in range(1, 6)]
    return Chart(list(points.values()), [(day, x(day)) for day in weeks], levels)
