"""The `/metrics` page. Gauges that describe stored state are read when it is asked for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from prometheus_client import disable_created_metrics, generate_latest

disable_created_metrics()  # type: ignore[no-untyped-call]

_measures: list[Callable[[], Awaitable[None]]] = []


@contextmanager
def before_each_scrape(measure: Callable[[], Awaitable[None]]) -> Iterator[None]:
    _measures.append(measure)
    try:
        yield
    finally:
        _measures.remove(measure)


async def metrics_page() -> bytes:
    await asyncio.gather(*(measure() for measure in _measures))
    return generate_latest()
