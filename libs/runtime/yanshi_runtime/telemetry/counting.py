"""Counters that exist before their first count, which `increase()` would otherwise miss."""

from collections.abc import Iterable
from itertools import product

from prometheus_client import Counter


def from_zero(counter: Counter, *labels: Iterable[str]) -> None:
    for values in product(*labels):
        counter.labels(*values)
