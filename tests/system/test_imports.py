"""An import lands in the right chat, once, under the right people, and can be undone alone."""

import asyncio
import json
import random
from collections import Counter
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
import pytest_asyncio

from yanshi_cli.history.loading import progress
from yanshi_contracts.ingest.long_tasks import FileReportAsk, ImportAsk
from yanshi_history.exports.source import Source
from yanshi_history.tasks import reporting
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.importing import Importing
from yanshi_history.tasks.input_files import InputFile
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.running.product import ADMIN_TOKEN, running

pytestmark = pytest.mark.asyncio(loop_scope="module")
A, ME, OWNER = "/accounts/main", "阿岚", "wxid_the_owner"
ZONE = ZoneInfo("Asia/Shanghai")
NUMBERS = count(1)


class Talk:
    """A made-up chat. Talks of one `day` share their minutes, and a few stock lines."""

    def __init__(self, *names, day=None, lines=24):
        n = next(NUMBERS)
        self.day = day or n
        self.names = [name or f"朋友{n}之{place}" for place, name in enumerate(names or [None])]
        self.ids = {name: f"wxid_p{n}x{place}" for place, name in enumerate(self.names)}
        self.chat = f"{n}@chatroom" if len(self.names) > 1 else self.ids[self.names[0]]
        people = [ME, *self.names]
        self.lines = [
            (
                1_600_000_000 + 86_400 * self.day + 25 * k,
                people[k % len(people)],
                "哈哈" if k % 7 in (4, 6) else f"第{n}段的第{k}句",
                str(n * 1000 + k),
            )
            for k in range(lines)
        ]

    def text(self, start=0, stop=None, renamed=None):
        return "".join(
            f"{(renamed or {}).get(name, name)}\n"
            f"{datetime.fromtimestamp(at, ZONE):%Y年%m月%d日 %H:%M}\n{text}\n\n"
            for at, name, text, _ in self.lines[start:stop]
        )

    def json(self, start=0, stop=None):
        messages = [
            {"createTime": at, "type": "文本消息", "content": text, "isSend": int(name == ME)}
            | {"senderUsername": self.ids.get(name, OWNER), "senderDisplayName": name}
            | {"platformMessageId": id}
            for at, name, text, id in self.lines[start:stop]
        ]
        return json.dumps({"session": {"wxid": self.chat}, "messages": messages})

    def said(self, start=0, stop=None):
        return Counter(
            (text, self.ids.get(name, OWNER)) for _, name, text, _ in self.lines[start:stop]
        )


class Importer:
    """The command's own code in this process, since starting a child for each file is slow."""

    def __init__(self, product, folder):
        self.product, self.folder = product, folder
        accounts = {"main": {"endpoint": "gewe", "owner_ids": [OWNER]}}
        settings = Settings(admin_token=ADMIN_TOKEN, port=product.port, accounts=accounts)
        self.archive = Archive(settings, "main", progress)

    def files(self, *texts):
        paths = [self.folder / f"export-{next(NUMBERS)}.txt" for _ in texts]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return [InputFile(path.name, Source(path), False) for path in paths]

    async def __call__(self, text, chat=None, me=ME, how="run", by_name=False):
        importing = Importing(
            self.archive, ImportAsk(me=[me] if me else [], chat=chat, by_name=by_name)
        )
        return await asyncio.to_thread(lambda: next(getattr(importing, how)(self.files(text))))

    async def stored(self, chat):
        messages = await self.product.items(f"{A}/messages", chat=chat)
        assert all((each["origin"] == "owner") == (each["sender"] == OWNER) for each in messages)
        return Counter((each["text"], each["sender"]) for each in messages)

    async def call(self, method, path, status=200, **body):
        answer = await self.product.api.request(method, A + path, json=body or None)
        assert answer.status_code == status, answer.text
        return answer.json()

    async def hear(self, talk, start=0, stop=None):
        for at, name, text, id in talk.lines[start:stop]:
            if name != ME or len(talk.names) > 1:
                sender, at = talk.ids.get(name, OWNER), datetime.fromtimestamp(at, ZONE)
                await self.product.hook(
                    callback(text, chat=talk.chat, sender=sender, name=name, id=int(id), at=at)
                )

    async def greet(self, talk):
        """Makes the talk's chat a live one, with a line that no export has."""
        name = talk.names[0]
        await self.product.hook(callback("在吗", chat=talk.chat, sender=talk.ids[name], name=name))
        return Counter([("在吗", talk.ids[name])])

    async def recalls(self, chat, talk):
        await self.product.settled()
        words = talk.lines[1][2]
        found = await self.product.get(f"{A}/recall", chat=chat, q=words)
        return [each["text"] for each in found["items"]].count(words)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def do(tmp_path_factory):
    folder, settings = (
        tmp_path_factory.mktemp("imports"),
        {"accounts": {"main": {"owner_ids": [OWNER]}}},
    )
    async with running(folder, settings=settings) as product:
        yield Importer(product, folder)
        assert (await product.settled())["violations"] == []


async def test_a_file_goes_into_no_chat_but_its_own(do):
    mother, friend, group = Talk(), Talk(), Talk(None, None)
    await do.hear(group, 0, 9)
    for text, chat in [
        (mother.json(), friend.chat),
        (mother.text(), group.chat),
        (Talk(None, None).text(), friend.chat),
        (group.text(), "999@chatroom"),
    ]:
        assert (await do(text, chat)).refusal.cause == "chat"
    assert not await do.stored(friend.chat) and await do.stored(group.chat) == group.said(0, 9)
    for typed in ("没有这个人", "a/b", "*"):
        with pytest.raises(SetupError, match="No chat is called"):
            await do(mother.text(), typed)


async def test_the_preview_proposes_the_chat_and_the_people_and_stores_nothing(do):
    group, friend = Talk(None, None), Talk()
    await do.hear(group, 0, 9)
    await do.greet(friend)

    [seen] = (await do(group.text(), me=None, how="preview")).previews
    assert (seen.id, seen.reason, seen.new, seen.known) == (group.chat, "lines", 15, 9)
    assert {each.name: each.member for each in seen.people if not each.mine} == group.ids
    assert [each.name for each in seen.people if each.mine] == [ME]
    assert seen.first_lines[1].text == group.lines[1][2]
    [seen] = (await do(friend.text(), how="preview", by_name=True)).previews
    assert (seen.id, seen.reason, seen.new) == (friend.chat, "name", 24)
    assert await do.stored(group.chat) == group.said(0, 9)
    assert (await do(group.text(), me=group.names[0])).refusal.cause == "who"


async def test_an_earlier_import_is_moved_and_corrected_and_live_lines_stay(do):
    talk, other = Talk(), Talk()
    live, others = await do.greet(talk), await do.greet(other)
    first = await do(talk.text(0, 16), me=talk.names[0])
    assert (await do(talk.text(0, 16), other.chat, me=talk.names[0])).moved == 16
    assert await do.recalls(other.chat, talk) == 1
    [seen] = (await do(talk.text(8), talk.chat, how="preview")).previews
    assert (seen.new, [each.id for each in seen.moves_from]) == (8, [other.chat])

    result = await do(talk.text(8), talk.chat)

    assert (result.added, result.moved, result.chats[0].name) == (8, 16, talk.names[0])
    assert await do.stored(talk.chat) == talk.said() + live
    assert await do.stored(other.chat) == others and not await do.stored(first.chats[0].id)
    assert (await do.recalls(talk.chat, talk), await do.recalls(other.chat, talk)) == (1, 0)
    assert await do.product.get(f"{A}/names", id=first.chats[0].id) == {}


async def test_another_format_or_a_new_name_or_me_adds_no_line(do):
    group = Talk(None, None)
    await do(group.text(0, 20), group.chat, me=group.names[0])
    assert (await do(group.text(0, 20), group.chat)).added == 0
    assert await do.recalls(group.chat, group) == 1
    assert (await do(group.text(0, 20, {group.names[1]: "改了名"}))).added == 0
    assert (await do(group.json(6, 14))).added == 0
    assert (await do(group.text(4))).added == 4
    assert await do.stored(group.chat) == group.said()


async def test_namesakes_and_stray_shared_lines_stay_apart(do):
    one = Talk("小王")
    two = Talk("小王", day=one.day)
    first, second = await do(one.text()), await do(two.text())
    assert second.added == 24 and first.chats[0].id != second.chats[0].id
    assert [each.id for each in second.proposals] == [first.chats[0].id]
    assert (await do(two.text(3))).chats == second.chats


async def test_linking_a_private_talks_name_moves_it_and_unlinking_moves_it_back(do):
    talk = Talk()
    live = await do.greet(talk)
    name = (await do(talk.text())).chats[0].id
    [listed] = await do.product.items(f"{A}/chats/{name}/names")
    assert listed["suggested"] == talk.chat
    for wrong in (OWNER, "林小禾", "1@chatroom"):
        await do.call("PUT", f"/chats/{name}/names/{name}", 400, person=wrong)

    await do.call("PUT", f"/chats/{name}/names/{name}", person=talk.chat)
    assert await do.stored(talk.chat) == talk.said() + live and not await do.stored(name)
    assert await do.recalls(talk.chat, talk) == 1

    await do.call("DELETE", f"/chats/{talk.chat}/names/{name}")
    assert await do.stored(talk.chat) == live and (await do.stored(name)).total() == 24
    assert await do.recalls(talk.chat, talk) == 0


async def test_an_import_is_undone_alone(do):
    talk = Talk()
    [first] = (await do(talk.text(0, 16), talk.chat)).imports
    [second] = (await do(talk.json(8))).imports
    assert await do.call("DELETE", f"/imports/{first}") == {"removed": 8}
    assert await do.stored(talk.chat) == talk.said(8)
    await do.call("DELETE", f"/imports/{first}", 404)
    await do.call("PUT", f"/imports/{second}", 400, chat="wxid_elsewhere")
    assert [each["lines"] for each in await do.product.items(f"{A}/imports", chat=talk.chat)] == [
        16
    ]


async def test_lines_that_came_with_no_record_are_taken_over_one_by_one(do):
    """So are those of 0.1.0, of which one chat may hold several talks."""
    talk, misplaced = Talk(), Talk()
    for each in (talk, misplaced):
        speakers = [
            {"id": "", "name": ME, "mine": True},
            {"id": talk.chat, "name": each.names[0], "mine": False},
        ]
        lines = [
            [f"t:{id}-1", int(name != ME), at, "text", text, "", ""]
            for at, name, text, id in each.lines
        ]
        await do.call("POST", "/imports", chat=talk.chat, speakers=speakers, lines=lines)

    result = await do(misplaced.json())

    assert (result.added, result.moved) == (0, 24)
    assert await do.stored(talk.chat) == talk.said()
    assert await do.stored(misplaced.chat) == misplaced.said()


async def test_what_was_erased_does_not_come_back_in_another_chat(do):
    """Rule 21."""
    group, friend = Talk(None, None), Talk()
    unplaced = (await do(group.text(0, 12))).chats[0].id
    names = {
        each["name"]: each["id"] for each in await do.product.items(f"{A}/chats/{unplaced}/names")
    }
    await do.call("DELETE", f"/people/{names[group.names[1]]}")
    await do.call("DELETE", f"/people/{(await do(friend.text())).chats[0].id}")

    await do(group.text(), group.chat)
    assert (await do.stored(group.chat)).total() == 16
    assert (await do(friend.text())).added == 0
    assert (await do(friend.text(), friend.chat)).refusal.cause == "chat"


async def test_the_report_counts_overlapping_files_once(do):
    group = Talk(None, None, None)
    ask = FileReportAsk(me=[ME], language="en")
    texts = (
        group.text(0, 14),
        group.text(16, renamed={group.names[0]: "改了名"}),
        group.json(6, 22),
    )
    merged = reporting.of_files(do.files(*texts), ask, ZONE, progress).html
    assert '<span class="big">24</span> messages' in merged and "<b>3</b><small>people" in merged


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.thorough) for n in (2, 4))]
)
async def test_each_line_ends_up_once_with_the_right_person_and_in_no_other_chat(do, seed):
    """Any order, format, `me` and chat, with links and undos. The last files name their chats."""
    chance, day = random.Random(seed), next(NUMBERS)
    talks = [Talk(day=day), Talk(day=day), Talk(None, None, day=day), Talk(None, None, day=day)]
    await do.hear(talks[2], 6, 18)
    made = set()

    async def check():
        """Whatever the owner got wrong, no line is there twice, and no live line has moved."""
        chats = {each["id"] for each in await do.product.items(f"{A}/chats")} & made
        texts = Counter()
        for chat in chats | {talks[2].chat}:
            lines = await do.product.items(f"{A}/messages", chat=chat)
            texts.update(each["text"] for each in lines if each["text"] != "哈哈")
            assert sum(not each["imported"] for each in lines) == (
                12 if chat == talks[2].chat else 0
            )
        assert set(texts.values()) == {1}

    for _ in range(14):
        talk, roll = chance.choice(talks), chance.random()
        imports = await do.product.items(f"{A}/imports", chat=talk.chat)
        if roll < 0.15 and imports:
            await do.call("DELETE", f"/imports/{chance.choice(imports)['id']}")
        elif roll < 0.3 and len(talk.names) > 1:
            for link in await do.product.items(f"{A}/chats/{talk.chat}/links"):
                await do.call("DELETE", f"/chats/{talk.chat}/names/{link['id']}")
            for name in (await do.product.items(f"{A}/chats/{talk.chat}/names"))[:1]:
                person = chance.choice(list(talk.ids.values()))
                await do.call("PUT", f"/chats/{talk.chat}/names/{name['id']}", person=person)
        else:
            export = chance.choice([talk.text, talk.text, talk.json])
            chat = chance.choice([None, talk.chat, chance.choice(talks).chat])
            me = chance.choice([ME, ME, talk.names[0]])
            result = await do(export(chance.randrange(9), chance.randrange(16, 25)), chat, me)
            made |= {each.id for each in result.chats}
        await check()

    for talk in talks:
        assert (await do(talk.json())).refusal is None
    for chat in made | {talk.chat for talk in talks}:
        expected = next((talk.said() for talk in talks if talk.chat == chat), Counter())
        assert await do.stored(chat) == expected
