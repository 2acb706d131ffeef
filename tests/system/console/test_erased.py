"""After an erasure, the person is on no page."""

import html
import re
from collections import Counter

import pytest

from yanshi_testkit.data import showcase
from yanshi_testkit.data.showcase import BEI, LIN, MAY, NAMES, A
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.running.console import signed_in, text_of
from yanshi_testkit.running.product import running

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(480)]

ERASED = (LIN, MAY, BEI)
"""Between them: tools, schedules, memories, a waiting draft and a send in doubt."""


async def every_page(console):
    """Each path that links lead to, with a few of each kind of query."""
    pages, waiting, seen = {}, ["/"], Counter()
    for address in waiting:
        shape = re.sub(r"=[^&]*", "", address)
        if address in pages or seen[shape] == 4 or re.search("lang=|theme=|^/files", address):
            continue
        seen[shape] += 1
        pages[address] = page = await console.http.get(address)
        waiting += map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', page.text))
    return pages


async def test_an_erased_person_is_on_no_page_and_their_chat_is_off(tmp_path):
    async with running(tmp_path, settings=showcase.SETTINGS) as product:
        await showcase.fill(product)
        async with signed_in(product) as console:
            for person in ERASED:
                page = f"/people/{person}/erase"
                (await console.submit(page, page, sure="on")).raise_for_status()
            await product.settled()
            pages = await every_page(console)

            sent = len(product.gewe.sent)
            await product.hook(callback("我回来了", chat=LIN, name=NAMES[LIN]))
            await product.settled()
            assert len(product.gewe.sent) == sent
            assert (await product.get(f"{A}/chats/{LIN}"))["mode"] == "off"
            assert NAMES[LIN] not in await console.read("/runs")

    for address, page in pages.items():
        assert page.is_success, (address, text_of(page))
        # What another friend said of them is that friend's.
        shown = page.text.replace("小满其实是外星人", "")
        assert [each for id in ERASED for each in (id, NAMES[id]) if each in shown] == [], address
    for address in ("/runs", "/tools", "/audit"):
        assert "(an erased person)" in text_of(pages[address])
    assert "新开的那家片儿川" in text_of(pages["/diary"])
