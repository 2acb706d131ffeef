"""A page is made of parts, and one whose service is down must not take the others with it."""

import asyncio
import inspect
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from yanshi_contracts.common.base import Page
from yanshi_runtime.errors import Outage

T = TypeVar("T")


@dataclass(frozen=True)
class Down:
    """Stands for what could not be read. `ui.part` shows it as a notice."""

    cause: str

    def __bool__(self) -> bool:
        # So that a template which forgot `ui.part` cannot pass an outage off as an empty list.
        raise Outage(self.cause)


async def part(reading: Awaitable[T]) -> T | Down:
    try:
        return await reading
    except Outage as error:
        return Down(str(error))


def rows_of(items: Sequence[T] | Page[T] | Down) -> Sequence[T]:
    """For looking up names and the like. What is shown goes through `ui.part`."""
    return () if isinstance(items, Down) else items.items if isinstance(items, Page) else items


async def gathered(values: Mapping[str, object]) -> dict[str, object]:
    """Awaits the awaitable ones together, each as a part."""
    waiting = {name: part(each) for name, each in values.items() if inspect.isawaitable(each)}
    return {**values, **dict(zip(waiting, await asyncio.gather(*waiting.values()), strict=True))}
