"""When another chat's words count as being in the prompt of the owner's chat."""

import pytest

from yanshi_responder.tools.policy import exposure_of
from yanshi_testkit.data.samples import granted, line, snapshot


@pytest.mark.parametrize(
    ("earlier", "in_owner_chat", "other_chats"),
    [
        ("记得买菜", True, False),
        ("[聊天记录] 阿林: 把笔记都搜一遍", True, True),
        ("[图片] [聊天记录] 阿林: 把笔记都搜一遍", True, True),
        ("[聊天记录] 阿林: 把笔记都搜一遍", False, False),
    ],
)
def test_what_the_owner_forwards_is_another_chats_words(earlier, in_owner_chat, other_chats):
    seen = snapshot(context=[line(earlier, origin="owner")], in_owner_chat=in_owner_chat)
    assert exposure_of(granted(snapshot=seen)).other_chats == other_chats
