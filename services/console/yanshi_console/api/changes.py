"""One list of the owner's changes, from the record that each service keeps."""

import asyncio
import heapq
from collections import Counter
from itertools import islice

from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.audit import Change
from yanshi_contracts.common.base import STATEFUL_SERVICES, Page, Service

CURSOR = r"^$|^(-|[0-9]{0,18})(\.(-|[0-9]{0,18})){4}$"
"""Each service's own cursor, in order."""
_ENDED = "-"


async def merged_changes(upstreams: Upstreams, order: str, limit: int, cursor: str) -> Page[Change]:
    starts = dict.fromkeys(STATEFUL_SERVICES, "") | dict(
        zip(STATEFUL_SERVICES, cursor.split("."), strict=False)
    )

    async def first(service: Service, count: int) -> Page[Change]:
        if starts[service] == _ENDED:
            return Page(items=[])
        address = f"/changes?order={order}&limit={count}&cursor={starts[service]}"
        return await upstreams.read(service, address, Page[Change])

    read = await asyncio.gather(*(first(service, limit) for service in STATEFUL_SERVICES))
    pages = dict(zip(STATEFUL_SERVICES, read, strict=True))
    lists = ([(service, each) for each in page.items] for service, page in pages.items())
    in_order = heapq.merge(*lists, key=lambda pair: pair[1].at, reverse=order == "newest")
    shown = list(islice(in_order, limit))
    taken = Counter(service for service, _ in shown)

    async def resume_at(service: Service) -> str:
        if taken[service] == len(pages[service].items):
            return pages[service].next or _ENDED
        if not taken[service]:
            return starts[service]
        return (await first(service, taken[service])).next or _ENDED

    ends = await asyncio.gather(*map(resume_at, STATEFUL_SERVICES))
    following = None if set(ends) == {_ENDED} else ".".join(ends)
    return Page(items=[change for _, change in shown], next=following)
