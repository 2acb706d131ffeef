import json

import pytest
from sqlalchemy import create_engine, text

from yanshi_contracts.common.base import Service
from yanshi_contracts.ingest.contacts import Contact, NamesLearnt, NamesWanted
from yanshi_contracts.ingest.messages import HistoryArchived, MessageArchived, MessageDescribed
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import AccountIdentified, EndpointSignalled, FrameHeard
from yanshi_contracts.outbox.media import MediaHeard, MediaStored
from yanshi_testkit.data import samples
from yanshi_testkit.fakes import gewe as payloads
from yanshi_testkit.fakes import onebot
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.product import HOOK_PATH
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"


def unnamed(payload):
    del payload["Data"]["PushContent"]
    return payload


async def test_names_are_asked_for_once_shown_by_id_and_erased_for_good(ingest, hook):
    members = (Contact(id=FRIEND, name="林队"), Contact(id="bo", name="林队"))
    learnt = NamesLearnt(account="main", chat=Contact(id=GROUP, name="爬山队"), members=members)
    await hook(callback("第一句", chat=GROUP))
    await ingest.publish(learnt)
    await hook(unnamed(callback("秘密", chat=GROUP, id=1)))
    await hook(unnamed(payloads.quote("收到", 1, by=FRIEND, words="秘密", chat=GROUP, sender="bo")))
    await hook(callback("<voipmsg>秘密</voipmsg>", type=50))
    ingest.clock.advance(seconds=2)

    _, named, quoting, _ = await ingest.next(MessageArchived, 4)
    assert (named.sender, named.sender_name, quoting.sender) == (FRIEND, "林队", "bo")
    assert (quoting.quoted.sender, quoting.quoted.text) == (FRIEND, "秘密")
    assert {each.chat for each in await ingest.next(NamesWanted, 2)} == {GROUP, FRIEND}

    await ingest.api.delete(f"{MAIN}/people/{FRIEND}")
    await ingest.publish(learnt)
    await hook(payloads.quote("再引一次", 1, by=FRIEND, words="秘密", chat=GROUP, sender="bo"))
    await hook({"TypeName": "FinderMsg", "from": FRIEND, "words": "秘密"})

    assert (await ingest.next(MessageArchived, 5))[-1].quoted is None
    assert [each["text"] for each in await ingest.items(f"{MAIN}/messages")] == ["收到", "再引一次"]
    assert [each["id"] for each in await ingest.items(f"{MAIN}/contacts", chat=GROUP)] == ["bo"]
    for file in ingest.settings.data_dir.glob("ingest.*"):
        assert "秘密".encode() not in file.read_bytes()


@pytest.mark.sqlite_only
async def test_media_is_announced_once_and_its_hash_and_words_join_the_message(world):
    async with Alone(Service.INGEST, world, {"models": {"vision": {"model": "eyes"}}}) as ingest:
        image = payloads.image("cat", id=1)
        for payload in (image, image, payloads.voice("hum")):
            await ingest.http.post(HOOK_PATH, json=payload)
        heard, voice = await ingest.next(MediaHeard, 2)
        await ingest.publish(MediaStored(**vars(heard), media="a" * 64))
        await ingest.publish(MessageDescribed(**vars(heard), text="[图片] 一只橘猫"))

        assert (heard.describing, heard.size, voice.describing) == (True, 48_210, False)
        message, _ = await ingest.items(f"{MAIN}/messages")
        assert (message["text"], message["media"]) == ("[图片] 一只橘猫", "a" * 64)
        assert [each.text for each in await ingest.next(HistoryArchived)] == ["[图片] 一只橘猫"]


@pytest.mark.sqlite_only
async def test_in_the_owners_chat_the_owner_is_heard_and_our_echo_is_not(world):
    accounts = {"main": {"owner_chat": "main/filehelper"}}
    async with Alone(Service.INGEST, world, {"accounts": accounts}) as ingest:
        await ingest.publish(samples.finished("已暂停", chat="filehelper"))
        for words, chat in (("暂停", "filehelper"), ("已暂停", "filehelper"), ("暂停", FRIEND)):
            await ingest.http.post(HOOK_PATH, json=callback(words, chat=chat, from_me=True))

        heard = await ingest.next(MessageArchived, 3)
        assert [(each.owner_chat, each.origin, each.automated) for each in heard] == [
            (True, "owner", False),
            (True, "unsure", False),
            (False, "owner", False),
        ]


async def test_what_was_kept_raw_is_archived_once_it_can_be_read(ingest, hook):
    early = callback("来早了", app_id="wx_later")
    await hook(early)
    await hook({"TypeName": "FinderMsg"})
    await ingest.publish(
        AccountIdentified(account="second", app_id="wx_later", self_id=None, self_name=None)
    )
    first = (await ingest.api.post(f"{MAIN}/redecode")).json()
    again = (await ingest.api.post(f"{MAIN}/redecode")).json()
    await hook(early)

    assert [(each["read"], each["left"]) for each in (first, again)] == [(1, 1), (0, 1)]
    assert [each["text"] for each in await ingest.items("/accounts/second/messages")] == ["来早了"]
    assert (await ingest.get(f"{MAIN}/hearing"))["undecoded"] == 1


@pytest.mark.sqlite_only
async def test_a_message_of_an_unknown_kind_takes_its_kind_from_a_later_decoder(ingest, hook):
    await hook(callback("<msg />", type=50, id=1))
    # As if this release had learnt the kind: the kept payload becomes one that it knows.
    known = json.dumps(payloads.sticker("a" * 32, id=1))
    with create_engine(f"sqlite:///{ingest.settings.data_dir}/ingest.sqlite3").begin() as database:
        database.execute(text("UPDATE undecoded SET payload = :known"), {"known": known})
    await ingest.api.post(f"{MAIN}/redecode")

    [message] = await ingest.items(f"{MAIN}/messages")
    assert (message["kind"], message["sticker"]) == ("sticker", f"{'a' * 32}:20480")


@pytest.mark.sqlite_only
async def test_an_offline_notice_and_a_day_of_silence_are_passed_on(ingest, hook):
    await hook(callback())
    await hook({"TypeName": "ModContacts", "Data": {"NickName": {"string": "没有 id"}}})
    await hook({"TypeName": "Offline", "Appid": "wx_app002"})
    [signal] = await ingest.next(EndpointSignalled)
    ingest.clock.advance(hours=25)

    assert (signal.account, signal.signal) == ("second", "offline")
    [alert] = await ingest.next(OwnerAlerted)
    assert (alert.account, alert.cause.partition(":")[0]) == ("main", "silence")


class TestOtherChannels:
    @pytest.fixture
    async def ingest(self, world):
        async with Alone(Service.INGEST, world, {"accounts": {"qq": {"endpoint": "onebot"}}}) as it:
            yield it

    async def hear(self, ingest, account, payload):
        await ingest.publish(FrameHeard(account=account, self_id=None, frame=json.dumps(payload)))

    async def test_a_chat_is_a_group_on_its_decoders_word_whatever_its_id(self, ingest):
        said = samples.message("在吗", chat="oc_1", sender="ou_2", in_group=True)
        await self.hear(ingest, "sandbox", said.model_dump(mode="json"))
        turn = samples.finished("在", account="sandbox", chat="oc_1")
        await ingest.publish(samples.settled(turn, "在"))

        assert [each.in_group for each in await ingest.next(MessageArchived, 2)] == [True, True]
        assert [chat["in_group"] for chat in await ingest.items("/accounts/sandbox/chats")] == [
            True
        ]

    @pytest.mark.sqlite_only
    async def test_a_mention_with_no_name_gets_the_members(self, ingest):
        group, zhou = Contact(id="1@group", name="爬山队"), Contact(id="40004", name="老周")
        await ingest.publish(NamesLearnt(account="qq", chat=group, members=(zhou,)))
        await self.hear(ingest, "qq", onebot.event("[CQ:at,qq=40004]来吗", group=1))
        assert [each.text for each in await ingest.next(MessageArchived)] == ["@老周\u2005来吗"]


async def test_a_relation_is_proposed_from_a_remark_and_never_from_a_nickname(ingest, hook):
    people = (Contact(id="mum", name="花开富贵", remark="妈妈"), Contact(id="fraud", name="妈妈"))
    await ingest.publish(*(NamesLearnt(account="main", chat=each) for each in people))
    for each in people:
        await hook(callback(chat=each.id, name=each.name))

    async def proposed():
        found = {each["chat"]: each["relation"] for each in await ingest.items(f"{MAIN}/proposals")}
        return found.get("mum") and found

    assert await eventually(proposed) == {"mum": "母亲", "fraud": ""}
