"""Which of a chat's memories the model is shown, so that it can repeat or replace them."""

import math
from collections import Counter
from collections.abc import Sequence

from yanshi_contracts.memory.memories import Kind
from yanshi_memory.proposals.batch import BatchLine, KnownMemory
from yanshi_memory.recall.terms import fold, terms

MAX_SHOWN = 40
MAX_CONSIDERED = 400
_NEWEST_SHOWN = 10


def shown_with(
    lines: Sequence[BatchLine], newest_first: Sequence[KnownMemory]
) -> tuple[KnownMemory, ...]:
    """Promises, the newest few, and those whose words the lines share, in the order given.

    The newest alone would not do: an old memory that is not shown can never be corrected.
    """
    if len(newest_first) <= MAX_SHOWN:
        return tuple(newest_first)
    said = set(terms(fold(" ".join(line.text for line in lines))))
    held = [set(terms(fold(each.text))) for each in newest_first]
    holders = Counter(term for each in held for term in each)

    def priority(place: int) -> tuple[bool, bool, float]:
        shared = sum(math.log(len(held) / holders[term]) for term in sorted(held[place] & said))
        closeness = shared / math.sqrt(len(held[place]) or 1)
        return newest_first[place].kind == Kind.PROMISE, place < _NEWEST_SHOWN, closeness

    chosen = sorted(range(len(held)), key=priority, reverse=True)[:MAX_SHOWN]
    return tuple(newest_first[place] for place in sorted(chosen))
