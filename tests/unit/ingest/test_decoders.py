import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yanshi_channels.decoding import decode
from yanshi_channels.decoding.decoded import Decoded, Me, Unreadable
from yanshi_contracts.outbox.endpoints import Signal
from yanshi_testkit.fakes import gewe, ilink, onebot
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, SELF_ID, callback

ME = Me(SELF_ID, "偃师")
CASES = [
    (endpoint, json.loads(file.read_bytes())["payload"])
    for endpoint in ("gewe", "ilink", "wechatpadpro")
    for file in sorted((Path(__file__).parents[2] / "cases" / endpoint).iterdir())
]
SEGMENTS = [{"type": "reply", "data": {"id": "7"}}, {"type": "image", "data": {"url": "u"}}]
NOTICE = {"time": 1767225600, "self_id": onebot.SELF, "post_type": "notice", "user_id": 20002}
CASES += [
    ("onebot", onebot.event(SEGMENTS, group=1)),
    ("onebot", onebot.event("[CQ:at,qq=10001] 在吗[CQ:face,id=1]")),
    ("onebot", NOTICE | {"notice_type": "group_upload", "group_id": 1, "file": {"name": "a"}}),
]


def read(payload, endpoint="gewe", me=ME):
    [message, *_] = decode(endpoint, payload, me)
    assert isinstance(message, Decoded), message
    return message


def changed(payload, **data):
    return payload | {"Data": payload["Data"] | data}


def flat(content, **fields):
    usual = {"wxid": SELF_ID, "msgType": "TEXT", "newMsgId": 7, "createTime": 1767225600}
    return usual | {"fromUser": FRIEND, "toUser": SELF_ID, "content": content} | fields


def template(words, slot):
    member = "<member><username>wxid_new</username><nickname>加入了群聊</nickname></member>"
    links = f'<link_list><link name="{slot}"><memberlist>{member}</memberlist></link></link_list>'
    inner = f"<content_template><template>{words}</template>{links}</content_template>"
    return f'<sysmsg type="sysmsgtemplate"><sysmsgtemplate>{inner}</sysmsgtemplate></sysmsg>'


def notice(content, type=10002):
    return changed(callback(chat=GROUP), MsgType=type, Content={"string": content}, PushContent="")


@pytest.mark.parametrize(
    ("ids", "push", "mentions"),
    [
        (f"<![CDATA[,{SELF_ID}]]>", "", True),
        (f"wxid_a, {SELF_ID} ", "阿林 : @小偃 在吗", True),
        ("notify@all", "阿林在群聊中@了你", False),
        (f"notify@all,{SELF_ID}", "", True),
        ("", "阿林在群聊中@了你", True),
        ("", "阿林 : 老周在群聊中@了你", False),
        ("", "", False),
    ],
)
def test_a_mention_goes_by_id_and_everyone_is_not_one(ids, push, mentions):
    source = f"<msgsource><atuserlist>{ids}</atuserlist></msgsource>"
    payload = changed(callback("@偃师\u2005在吗", chat=GROUP), MsgSource=source, PushContent=push)
    assert read(payload).mentions_me is mentions


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (flat("@偃师\u2005在吗", fromGroup=GROUP), {"chat": GROUP, "mentions_me": True}),
        (flat(f"{FRIEND}:\n甲:\n乙", toUser=GROUP), {"chat": GROUP, "text": "甲:\n乙"}),
        (flat("todo:\n买菜", fromGroup=GROUP), {"sender": FRIEND, "text": "todo:\n买菜"}),
        (flat("bo:\n好", fromUser=GROUP), {"chat": GROUP, "sender": "bo", "text": "好"}),
        (
            flat("好", fromUser=SELF_ID, toUser=GROUP, isSelf="true"),
            {"chat": GROUP, "from_me": True},
        ),
        (flat('"甲"邀请"乙"加入了群聊', msgType="SYSTEM", fromUser=GROUP), {"kind": "join"}),
        (
            flat(
                gewe.pat(SELF_ID)["Data"]["Content"]["string"], msgType="PAT_MSG", fromGroup=GROUP
            ),
            {"kind": "pat", "sender": FRIEND, "addresses_me": True},
        ),
    ],
)
def test_the_flat_callback_in_each_of_its_reported_shapes(payload, expected):
    assert read(payload).model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        (notice(template('"$adder$"通过扫描"$from$"分享的二维码加入群聊', "adder")), "join"),
        (notice(template('"$username$"修改群名为“$remark$”', "username")), "system"),
        (notice('"阿林"修改群名为“全都移出了群聊”', 10000), "system"),
        (notice('你被"老周"移出群聊', 10000), "leave"),
        (notice('"Lin" invited "Man" to the group chat', 10000), "join"),
        (notice('<sysmsg type="neverSeen"><a><text>想加入群聊</text></a></sysmsg>'), "system"),
        (notice('<sysmsg type="pat"><pat /></sysmsg>'), "system"),
    ],
)
def test_a_groups_notice_goes_by_its_wording_and_never_by_a_name(payload, kind):
    message = read(payload)
    assert (message.kind, message.sender, message.sender_name) == (kind, GROUP, "")


def test_a_quote_may_lack_anything_or_hold_another():
    inner = "&lt;msg&gt;&lt;appmsg&gt;&lt;title&gt;里层&lt;/title&gt;&lt;type&gt;57&lt;/type&gt;"
    inner += (
        "&lt;refermsg&gt;&lt;svrid&gt;1&lt;/svrid&gt;&lt;/refermsg&gt;&lt;/appmsg&gt;&lt;/msg&gt;"
    )
    outer = "<msg><appmsg><title>外层</title>{}<type>57</type></appmsg></msg>"
    refer = f"<refermsg><type>49</type><svrid>2</svrid><content>{inner}</content></refermsg>"
    nested = read(callback(outer.format(refer), type=49))
    bare = read(callback(outer.format(""), type=49, chat=GROUP, sender="2598@openim"))

    assert (nested.text, nested.quotes, nested.quoted.text) == ("外层", "2", "里层")
    assert (bare.text, bare.quotes, bare.sender) == ("外层", None, "2598@openim")


def test_xml_with_a_dtd_is_never_expanded_and_is_kept_raw():
    app = "<msg><appmsg><title>{}</title><type>5</type></appmsg></msg>"
    bomb = '<!DOCTYPE msg [<!ENTITY a "哈哈"><!ENTITY b "&a;&a;&a;">]>' + app.format("&b;")
    message, raw = decode("gewe", callback(bomb, type=49), ME)

    assert (message.kind, message.text, type(raw)) == ("other", "[其他消息]", Unreadable)
    assert read(callback(app.format("<![CDATA[<!DOCTYPE html> &]]>"), type=49)).kind == "link"


def test_an_id_that_has_been_through_a_float_is_not_believed():
    [finding] = decode("gewe", changed(callback(), NewMsgId=7.1e18), ME)
    assert isinstance(finding, Unreadable)


def test_only_wechats_own_warning_is_a_sign_of_risk():
    warning = "发送消息过于频繁，可稍候再试。"
    assert Signal.RISK in decode("gewe", callback(warning, type=10000), ME)
    assert Signal.RISK not in decode("gewe", callback(f"[系统消息] {warning}"), ME)
    assert Signal.RISK not in decode("gewe", notice(warning, 10000), ME)


def test_one_bad_message_of_a_poll_costs_no_other():
    poll = {"msgs": [{"message_id": None}, *ilink.poll("在吗")["msgs"]]}
    assert [type(each) for each in decode("ilink", poll, ME)] == [Unreadable, Decoded]


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (
            onebot.event("[CQ:reply,id=-7][CQ:at,qq=10001]&#91;CQ:at,qq=all&#93;", group=3),
            {
                "chat": "3@group",
                "text": "@你\u2005[CQ:at,qq=all]",
                "quotes": "-7",
                "mentions_me": True,
            },
        ),
        (onebot.event("[CQ:at,qq=all]", group=3), {"mentions_me": False}),
        (onebot.event("好[CQ:face,id=14]"), {"kind": "text", "text": "好[表情]"}),
        (onebot.event("[CQ:face,id=14]"), {"kind": "sticker", "sticker": "face:14"}),
        (onebot.event("临时会话") | {"group_id": 3}, {"chat": "20002"}),
        (onebot.event("我说的", user=10001) | {"target_id": 5}, {"chat": "5", "from_me": True}),
        (NOTICE | {"notice_type": "friend_recall", "message_id": 7}, {"revokes": "7"}),
        (
            NOTICE
            | {"notice_type": "notify", "sub_type": "poke", "group_id": 3, "target_id": 10001},
            {"kind": "pat", "addresses_me": True},
        ),
        (NOTICE | {"notice_type": "group_increase", "group_id": 3}, {"sender": "3@group"}),
        (NOTICE | {"post_type": "request", "request_type": "friend"}, {"chat": "fmessage"}),
    ],
)
def test_onebots_messages_and_notices(payload, expected):
    assert read(payload, "onebot").model_dump(include=set(expected)) == expected


def places(value, path=()):
    yield path
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, each in inner:
        yield from places(each, (*path, key))


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=600)
@given(st.sampled_from(CASES), st.data())
def test_no_damaged_payload_crashes_a_decoder(case, data):
    endpoint, holder = case[0], [copy.deepcopy(case[1])]
    *parents, last = (0, *data.draw(st.sampled_from(list(places(holder[0])))))
    parent = holder
    for key in parents:
        parent = parent[key]
    if isinstance(text := parent[last], str) and len(text) > 30:
        start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
        parent[last] = text[:start] + data.draw(st.text('<>&"/![]a:\n', max_size=4)) + text[end:]
    else:
        parent[last] = data.draw(ANY_JSON)

    for finding in decode(endpoint, holder[0], data.draw(st.sampled_from([ME, Me()]))):
        if isinstance(finding, Decoded):
            assert Decoded.model_validate_json(finding.model_dump_json()) == finding


def card(app, **details):
    return {"data": json.dumps({"app": app, "prompt": "[分享]", "meta": {"any": details}})}


@pytest.mark.parametrize(
    ("type", "data", "kind", "text"),
    [
        ("at", {"qq": "40004", "name": "@老周"}, "text", "@老周\u2005"),
        ("file", {"file_name": "行程.pdf", "url": "u"}, "file", "[文件] 行程.pdf"),
        ("file", {}, "file", "[文件]"),
        ("image", {"sub_type": 1, "url": "u"}, "sticker", "[表情]"),
        ("image", {"emoji_id": "e1"}, "sticker", "[表情]"),
        ("image", {"sub_type": "0", "url": "u"}, "image", "[图片]"),
        ("json", card("com.tencent.tuwen.lua", title="题", jumpUrl="u"), "link", "[链接] 题 u"),
        (
            "json",
            card("com.tencent.map", name="西湖", address="杭州"),
            "location",
            "[位置] 西湖 杭州",
        ),
        ("json", {"data": "{"}, "other", "[其他消息]"),
    ],
)
def test_segments_read_as_napcat_and_lagrange_mean_them(type, data, kind, text):
    message = read(onebot.event([{"type": type, "data": data}]), "onebot")
    assert (message.kind, message.text) == (kind, text)


@pytest.mark.parametrize(
    ("notice", "findings"),
    [
        ("group_upload", []),
        ("group_msg_emoji_like", []),
        ("reaction", []),
        ("group_card", []),
        ("bot_offline", [Signal.OFFLINE]),
    ],
)
def test_a_notice_that_is_no_message_is_neither_archived_nor_kept_raw(notice, findings):
    assert decode("onebot", NOTICE | {"notice_type": notice, "group_id": 1}, ME) == findings


def test_a_wecom_group_is_a_group_in_either_form_of_callback():
    group = "92233@im.chatroom"
    nested = changed(callback(), FromUserName=group, Content="78@openim:\n几点")
    for payload in (nested, flat("几点", fromUser="78@openim", fromGroup=group)):
        message = read(payload)
        assert (message.chat, message.in_group, message.sender) == (group, True, "78@openim")


@pytest.mark.parametrize(
    ("sentence", "names", "includes_me"),
    [
        ('"甲"邀请"乙、丙"加入了群聊', ("乙", "丙"), False),
        ('"甲"邀请你加入了群聊', (), True),
        ('"邀请你"通过扫描"甲"分享的二维码加入群聊', ("邀请你",), False),
        ('"Lin" invited "Man" to the group chat', ("Man",), False),
    ],
)
def test_a_join_states_who_joined(sentence, names, includes_me):
    joined = read(notice(sentence, 10000)).joined
    assert (joined.names, joined.includes_me) == (names, includes_me)
