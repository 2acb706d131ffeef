"""Lark's pure parts: the decoder, the frames, and text that stays text."""

import asyncio
import re

import pytest

from yanshi_channels.decoding import decode
from yanshi_channels.decoding.decoded import Me, Unreadable
from yanshi_channels.lark.driver.connection import Connection, Handling
from yanshi_channels.lark.driver.frames import Frame, ping
from yanshi_channels.lark.driver.messages import defused
from yanshi_testkit.fakes import lark
from yanshi_testkit.fakes.lark import BOT, FRIEND, GROUP, OWNER, FakeLark, message
from yanshi_testkit.waiting import eventually

CAPTIONED = {
    "title": "",
    "content": [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " 这是哪"}],
        [{"tag": "img", "image_key": "img_1"}],
    ],
}
TEN_MENTIONS = [lark.mention_of(FRIEND, 1), lark.mention_of(OWNER, 10)]
SPACED_NAME = lark.mention_of(BOT, 1) | {"name": "My Twin"}
JOINER = {"name": "阿林", "user_id": {"open_id": FRIEND}}


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (
            message("@_user_10 @_user_1 @_all", chat=GROUP, mentions=TEN_MENTIONS),
            {"text": "@小偃 @阿林 @所有人", "mentions_me": False},
        ),
        (
            message(CAPTIONED, chat=GROUP, type="post", mention=True),
            {"kind": "image", "text": "[图片] @偃师 这是哪", "mentions_me": True},
        ),
        (
            message("@_user_1 帮助", chat=GROUP, mentions=[SPACED_NAME]),
            {"text": "@My Twin\u2005帮助", "mentions_me": True},
        ),
        (message("对", parent_id="om_1"), {"chat": FRIEND, "in_group": False, "quotes": "om_1"}),
        (
            message("对", chat=GROUP, parent_id="om_1", root_id="om_1", thread_id="omt_1"),
            {"quotes": None, "topic": "om_1"},
        ),
        (message({"file_key": "f", "file_name": "a.pdf"}, type="file"), {"text": "[文件] a.pdf"}),
        (message({"file_key": "f", "duration": 2000}, type="audio"), {"kind": "voice"}),
        (message({"file_key": "s"}, type="sticker"), {"sticker": "s", "media": None}),
        (message({"name": "西湖"}, type="location"), {"text": "[位置] 西湖"}),
        (
            lark.event("im.chat.member.user.added_v1", chat_id=GROUP, users=[JOINER]),
            {"text": "[入群] 阿林", "sources": (FRIEND,)},
        ),
    ],
)
def test_an_event_is_read(event, expected):
    [said] = decode("lark", event | {"bot": BOT}, Me())
    assert {key: getattr(said, key) for key in expected} == expected


@pytest.mark.parametrize("content", ["{", "[]", '{"text": 3}', '{"content": [[1]]}'])
@pytest.mark.parametrize("type", ["text", "post", "image"])
def test_a_spoilt_message_is_kept_raw(content, type):
    event = message("", type=type)
    event["event"]["message"]["content"] = content
    assert [each.__class__ for each in decode("lark", event, Me())] == [Unreadable]


@pytest.mark.parametrize(
    "text",
    [
        '<at user_id="all"></at>',
        "< AT\nid=all>",
        '<<at user_id="all">at user_id="all">',
        "@_all",
        "<b>粗</b>",
        "[银行](https://example.com)",
    ],
)
def test_markup_is_defused(text):
    assert not re.search(r"<\s*at\b|@_all|</?b>|\]\(", defused(text), re.IGNORECASE)


def test_other_text_is_left_alone():
    text = "1<2 >_< <3 [捂脸] a@b.example https://example.com/a_(b)"
    assert defused(text) == text


def test_a_cut_frame_is_refused():
    with pytest.raises(ValueError, match="frame"):
        Frame.decode(ping(1).encode()[:-1])


async def test_an_event_is_acknowledged_only_once_it_is_stored():
    asked, stored = asyncio.Event(), asyncio.Event()

    class SlowDisk:
        async def connected(self): ...

        async def hand_over(self, frames):
            asked.set()
            await stored.wait()

    async def handle(payloads):
        return [Handling(payload.decode()) for payload in payloads]

    async with FakeLark() as fake:
        url = f"{fake.url.replace('http', 'ws')}/?service_id=1&ticket={fake.ticket}"
        disk = SlowDisk()
        running = asyncio.create_task(Connection({"URL": url}, disk, handle).run(disk.connected))
        fake.push(message("在吗"))
        await asked.wait()
        await eventually(lambda: fake.frames_heard)
        await asyncio.sleep(0.05)
        assert fake.waiting
        stored.set()
        await eventually(lambda: not fake.waiting)
        running.cancel()
        await asyncio.wait([running])
