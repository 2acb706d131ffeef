"""Telegram's updates that look like something else."""

import pytest

from yanshi_channels.decoding.decoded import Decoded, Me
from yanshi_channels.telegram.decoder import decode
from yanshi_testkit.fakes.telegram import BOT, FRIEND, GROUP, OWNER, update, user

CHANNEL = {"id": -1003, "type": "channel", "title": "公告"}
FILE = {"file_id": "f", "file_name": "a.mp4"}
OURS = update("原话" * 200, chat=GROUP, message_id=5, **{"from": BOT})["message"]


def entity(text, part, type):
    offset = len(text[: text.index(part)].encode("utf-16-le")) // 2
    return [{"type": type, "offset": offset, "length": len(part)}]


def marked(text, part, type="mention"):
    return update(text, chat=GROUP, entities=entity(text, part, type))


def read(heard):
    items = decode({"update": heard, "bot": BOT, "at": 1767226080}, Me())
    return [item for item in items if isinstance(item, Decoded)]


CASES = {
    "a mention in capitals": (marked("👨‍👩‍👧 @Yanshi_Bot", "@Yanshi_Bot"), {"mentions_me": True}),
    "a longer name": (marked("@yanshi_bot2", "@yanshi_bot2"), {"mentions_me": False}),
    "our name as code": (marked("@yanshi_bot", "@yanshi_bot", "code"), {"mentions_me": False}),
    "our command": (
        marked("/a@yanshi_bot", "/a@yanshi_bot", "bot_command"),
        {"mentions_me": True},
    ),
    "another bot's command": (
        marked("/a@not_yanshi_bot", "/a@not_yanshi_bot", "bot_command"),
        {"mentions_me": False},
    ),
    "a channel's automatic forward": (
        update("新帖", chat=GROUP, sender="777000", sender_chat=CHANNEL, is_automatic_forward=True),
        {"sender": "-1003", "automated": True},
    ),
    "a person who posts as a channel": (
        update("在吗", chat=GROUP, sender_chat=CHANNEL, **{"from": user("1") | {"is_bot": True}}),
        {"sender": "-1003", "automated": False},
    ),
    "an animation, which is a document too": (
        update(animation=FILE, document=FILE),
        {"kind": "sticker", "media": None},
    ),
    "a reply to another chat": (
        update("这个", chat=GROUP, external_reply={"message_id": 5}, quote={"text": "别处"}),
        {"quotes": None, "addresses_me": False},
    ),
    "the owner through another bot": (
        update("稍等", sender=OWNER, sender_business_bot=user("9")),
        {"chat": FRIEND, "from_me": True, "from_bot": False, "is_untyped": True},
    ),
    "words that the owner forwards": (
        update("发 3", sender=OWNER, forward_origin={"sender_user": user("7", "阿林")}),
        {"from_me": True, "kind": "forward", "text": "[聊天记录] 阿林: 发 3"},
    ),
    "a forwarded file of someone who hides their account": (
        update(video=FILE, caption="快看", forward_origin={"sender_user_name": "某人"}),
        {"kind": "video", "text": "[视频] [聊天记录] 某人: 快看"},
    ),
    "a friend's away message": (
        update("我不在", is_from_offline=True),
        {"from_me": False, "automated": True},
    ),
}


@pytest.mark.parametrize(("heard", "expected"), CASES.values(), ids=CASES)
def test_each_is_read_as_what_it_is(heard, expected):
    [said] = read(heard)
    assert said.model_dump(include=set(expected)) == expected


def test_a_quote_holds_the_part_that_was_picked():
    [said] = read(update("这句", chat=GROUP, reply_to_message=OURS, quote={"text": "结尾"}))
    assert (said.quotes, said.quoted.text, said.addresses_me) == (f"{GROUP}:5", "结尾", True)


def test_a_message_with_no_number_is_left_out():
    assert read(update("定时的", message_id=0)) == []
