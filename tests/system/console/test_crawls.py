"""What holds on every page and form that links lead to, so that a new one is covered too.

The tests share one product, and run in order, since the later ones delete from it.
"""

import html
import itertools
import json
import re
from collections import Counter
from html.parser import HTMLParser

import pytest
import pytest_asyncio

from yanshi_testkit.data import showcase
from yanshi_testkit.data.showcase import BEI, LIN, MAY, MUM, NAMES, A
from yanshi_testkit.fakes.gewe import callback, revoke
from yanshi_testkit.running.console import forms_in, signed_in, text_of
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running

pytestmark = [
    pytest.mark.thorough,
    pytest.mark.timeout(480),
    pytest.mark.asyncio(loop_scope="module"),
]

ERASED = (LIN, MAY, BEI)
"""Between them: tools, schedules, memories, a waiting draft and a send in doubt."""

FOR_PROGRAMMERS = re.compile(
    r"[A-Za-z']{2,},? [A-Za-z']{2,},? [A-Za-z']{2,}"  # a sentence
    r"|\b[a-z]+_[a-z_0-9]+|\b[a-z]+=\S|\b[a-z]+\.[0-9]"  # a field, or a person's id
    r"|@chatroom|\b[0-9a-f]{16}|\^[(\[]|\* \*",  # an id, a pattern or a cron line
    re.ASCII,
)
CHAT_TEXT = re.compile(r'<datalist.*?</datalist>|(?<=said">)[^<]*|(?<=: <bdi>)[^<]*', re.DOTALL)
"""What was said in a chat, which a page only quotes."""
TYPED = "别弄丢这句"
BAD = ("长" * 30_000, "-1 乱/写")
NOT_TYPED = ("file", "checkbox", "radio")
ASIDE = ("details", "summary", "pre", "textarea", "template")


class Unfolded(HTMLParser):
    """Collects the text that a reader meets outside the folds and the lines to copy."""

    def __init__(self):
        super().__init__()
        self.texts, self._open = [], []

    def handle_starttag(self, tag, attrs):
        if tag in ASIDE:
            is_a_section = tag == "details" and "folded" not in dict(attrs).get("class", "")
            self._open.append("section" if is_a_section else tag)

    def handle_endtag(self, tag):
        if tag in ASIDE:
            self._open.pop()

    def handle_data(self, data):
        inside = [each for each in self._open if each != "section"]
        if inside in ([], ["summary"], ["details", "summary"]):
            self.texts.append(data)


def programmers_words(markup):
    reader = Unfolded()
    reader.feed(CHAT_TEXT.sub("", markup))
    return {text.strip()[:160] for text in reader.texts if FOR_PROGRAMMERS.search(text)}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def product(tmp_path_factory):
    settings = at_midday(showcase.SETTINGS)
    async with running(tmp_path_factory.mktemp("crawls"), settings=settings) as product:
        await showcase.fill(product)
        await showcase.play(product, showcase.FROM_MEMORY)
        yield product


async def every_page(console, of_a_kind=None):
    """Each path that links lead to with a few of each query, or a few of each kind of address."""
    pages, waiting, seen = {}, ["/"], Counter()
    for address in waiting:
        shape = re.sub(r"=[^&]*", "", address)
        if of_a_kind:
            shape = re.sub(r"(?<=.)/(?!erase|test)[^/?]*", "/", shape)
        if (
            address in pages
            or seen[shape] == (of_a_kind or 4)
            or re.search("lang=|theme=|^/files", address)
        ):
            continue
        seen[shape] += 1
        pages[address] = page = await console.http.get(address)
        waiting += map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', page.text))
    return pages


async def test_a_chinese_page_has_no_words_for_programmers(product):
    async with signed_in(product, "zh") as console:
        pages = await every_page(console, 12)
    found = {words: at for at, page in pages.items() for words in programmers_words(page.text)}
    assert not found, "\n".join(map(str, found.items()))


async def test_bad_input_is_refused_in_chinese_and_nothing_typed_is_lost(product):
    wrong, refused = {}, 0
    product.model.reset()
    async with signed_in(product, "zh") as console:
        forms = {
            (form.action.partition("?")[0].split("/")[1], *sorted(form.typed_into)): form
            for page in (await every_page(console, 2)).values()
            for form in forms_in(page)
        }
        # As through a proxy, so that no form can write a key or try one at a provider.
        console.http.headers["X-Forwarded-For"] = "127.0.0.1"
        for form in forms.values():
            if "speaker" in form.fields:
                # The playground's first speaker has the name of someone who is erased below.
                form.fields["speaker"] = ["fei"]
            names = [name for name, kind in form.typed_into.items() if kind not in NOT_TYPED]
            for name, value in itertools.product(names, BAD):
                typed = dict.fromkeys(_to_fill_in(form), TYPED) | {name: value}
                answer = await console.send(form, **typed)
                refused += answer.is_client_error
                wrong |= dict.fromkeys(_faults(form, typed, answer), (form.action, name))
    assert not wrong, "\n".join(map(str, wrong.items()))
    assert refused > 100


def _to_fill_in(form):
    for name, kind in form.typed_into.items():
        is_needed = kind == "text" and name in form.required
        if (is_needed or kind == "textarea") and not any(form.fields.get(name, ())):
            yield name


def _faults(form, typed, answer):
    if answer.is_server_error:
        yield f"{answer.status_code} from {form.action}"
    if "ndjson" in answer.headers["content-type"]:
        # A script shows this beside the form, which stays as it was.
        yield from programmers_words(json.loads(answer.content.splitlines()[-1]).get("html", ""))
    elif answer.is_client_error:
        yield from programmers_words(answer.text)
        if "有一项：" in text_of(answer):
            yield f"a field of {form.action} has no label"
        for name, value in typed.items():
            is_written = form.typed_into[name] not in ("select", "password")
            if is_written and value not in answer.text:
                yield f"{name} of {form.action} is lost"


async def test_no_page_fails_after_any_deletion(product):
    async def delete_each(listing, key="id"):
        for each in await product.items(listing):
            await product.api.delete(f"{listing}/{each[key]}")

    async def delete_the_persona():
        chats = [each["chat"] for each in await product.items(f"{A}/settings")]
        await product.api.put(f"{A}/settings", json={"chats": chats, "change": {"persona": None}})
        (await product.api.delete("/personas/ayan")).raise_for_status()

    async def revoke_an_answered_line():
        lines = await product.items(f"{A}/messages", chat=LIN)
        [line] = (each for each in lines if "搬去滨江" in each["text"])
        await product.hook(revoke(line["id"], chat=LIN))

    deletions = {
        "memories": lambda: delete_each(f"{A}/memories"),
        "schedules": lambda: delete_each(f"{A}/chats/{MUM}/schedules"),
        "statements": lambda: delete_each(f"{A}/about", "name"),
        "a revoke": revoke_an_answered_line,
        "忘记我": lambda: product.hook(callback("忘记我", chat=BEI)),
        "a block": lambda: product.api.put(f"{A}/chats/*", json={"blocked": [BEI]}),
        "an import": lambda: product.api.delete(f"{A}/chats/{LIN}/imports"),
        "a persona": delete_the_persona,
        "a person": lambda: product.api.delete(f"{A}/people/{MUM}"),
    }
    async with signed_in(product) as console:
        # The addresses from before, as in a tab that was left open.
        [*_, recalling] = await product.items(f"{A}/runs", chat=LIN)
        addresses = [*await every_page(console, 1), f"/runs/main/{recalling['id']}"]
        for kind, delete in deletions.items():
            await delete()
            await product.settled()
            failed = [at for at in addresses if (await console.http.get(at)).is_server_error]
            assert failed == [], kind
        await product.api.put(f"{A}/chats/*", json={"blocked": None})
        pages = await every_page(console, 12)
    assert [at for at, page in pages.items() if not page.is_success] == []


async def test_an_erased_person_is_on_no_page_and_their_chat_is_off(product):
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
