"""A page is made of parts, and one whose service is down must not take the others with it."""

import asyncio
import inspect
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from yanshi_contracts.common.base import Page
from yanshi_contracts.common.words import Phrase
from yanshi_runtime.errors import Outage

T = TypeVar("T")


@dataclass(frozen=True)
class Down:
    """Stands for what could not be read. `ui.part` shows it as a notice."""

    cause: Phrase

    def __bool__(self) -> bool:
        # So that a template which forgot `ui.part` cannot pass an outage off as an empty list.
        raise Outage(self.cause)


async def part(reading: Awaitable[T]) -> T | Down:
    try:
        return await reading
    except Outage as error:
        return Down(error.phrase)


def rows_of(items: Sequence[T] | Page[T] | Down) -> Sequence[T]:
    """Returns the rows, or none in an outage, to look up names by. To show them, use `ui.part`."""
    if isinstance(items, Down):
        return ()
    return items.items if isinstance(items, Page) else items


async def gathered(values: Mapping[str, object]) -> dict[str, object]:
    """Awaits the awaitable values together, each as a part."""
    waiting = {name: part(each) for name, each in values.items() if inspect.isawaitable(each)}
    return {**values, **dict(zip(waiting, await asyncio.gather(*waiting.values()), strict=True))}
