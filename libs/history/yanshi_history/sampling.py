"""A bounded sample of a stream of unknown length."""

import random
from typing import Generic, TypeVar

T = TypeVar("T")


class Sample(Generic[T]):
    """Every item has the same chance, and the same stream gives the same sample."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._chance = random.Random(0).random
        self.items: list[T] = []
        self.seen = 0

    def add(self, item: T) -> None:
        self.seen += 1
        if self.seen <= self._size:
            self.items.append(item)
        elif (place := int(self._chance() * self.seen)) < self._size:
            self.items[place] = item

    def scaled(self, count: int) -> int:
        """What a count in the sample stands for in the whole."""
        return round(count * self.seen / len(self.items))
