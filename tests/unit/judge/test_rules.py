from datetime import UTC, datetime

import pytest

from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.turns import Verdict
from yanshi_judge.commands.registry import Registry
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.verdicts import throttle
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.model import read_opinion
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import GROUP


def said(text="周末去哪玩", *, sender="a", addressed=False, kind="text", in_group=True):
    at = datetime.now(UTC)
    return StoredLine(
        1,
        "1",
        sender,
        "",
        "other",
        at,
        text,
        addressed,
        in_group,
        None,
        at,
        {"kind": kind},
        None,
        False,
    )


def play(windows, *, verdict, talkativeness=0.5, every_s=8, activity=None):
    """What became of each window: a guard, or None where the model was asked."""
    activity, guards = activity or throttle.ChatActivity(), []
    for window in windows:
        activity = throttle.after_hearing(
            activity, window, talkativeness, (activity.at or 1e9) + every_s
        )
        guards.append(throttle.reason_to_skip(activity, window, ChatSettings(), talkativeness))
        if guards[-1] is None:
            activity = throttle.after_verdict(activity, window, verdict, talkativeness)
        else:
            activity = throttle.after_skip(activity, window)
    return guards, activity


def chatter(windows):
    return [[said(sender=str(4 * n + each)) for each in range(4)] for n in range(windows)]


@pytest.mark.parametrize("windows", [15, 40, 400])
@pytest.mark.parametrize(("talkative", "reserved"), [(0.85, 0.2), (0.8, 0.3), (1, 0.1)])
def test_a_talkative_persona_speaks_three_times_as_often(talkative, reserved, windows):
    often, seldom = (
        play(chatter(windows), verdict=Verdict.REPLY, talkativeness=each)[0].count(None)
        for each in (talkative, reserved)
    )
    assert often >= 3 * seldom > 0


@pytest.mark.parametrize("verdict", [Verdict.REPLY, Verdict.SILENCE])
@pytest.mark.parametrize("kind", ["text", "sticker", "pat"])
def test_no_back_off_skips_what_is_addressed(verdict, kind):
    guards, activity = play(chatter(30), verdict=verdict)
    assert {Guard.SHARE, Guard.BACK_OFF} & set(guards)

    window = [said("哈哈", kind=kind, addressed=True)]
    assert play([window], verdict=verdict, talkativeness=0, activity=activity)[0] == [None]


def test_a_back_off_ends_after_a_lull():
    _, activity = play(chatter(30), verdict=Verdict.SILENCE)
    assert play([[said()]], verdict=Verdict.SILENCE, every_s=3600, activity=activity)[0] == [None]


@pytest.mark.parametrize(
    ("text", "is_reaction"),
    [
        *(
            (text, True)
            for text in ("哈哈哈哈", "666", "[捂脸][捂脸]", "+1", "👍", "好的！", "hahaha")
        ),
        *((text, False) for text in ("哈哈你输了", "好不好", "16", "how", "[图片] 一只猫")),
    ],
)
def test_what_is_only_a_reaction(text, is_reaction):
    guards, _ = play([[said(text)]], verdict=Verdict.REPLY)
    assert guards == [Guard.REACTIONS if is_reaction else None]


def test_by_default_an_unbroken_exchange_with_one_sender_ends():
    guards, _ = play([[said(addressed=True, in_group=False)]] * 41, verdict=Verdict.REPLY)
    assert guards == [None] * 40 + [Guard.LOOP]


@pytest.mark.parametrize("every_s", [0.1, 8, 130, 280])
def test_in_a_group_one_sender_gets_ten_rounds_at_any_speed(every_s):
    guards, _ = play([[said(addressed=True)]] * 22, verdict=Verdict.REPLY, every_s=every_s)
    assert guards == [None] * 10 + [Guard.LOOP] * 12


def test_a_sender_who_had_ten_rounds_gets_three_after_an_hour_and_ten_the_next_day():
    asked = [said(addressed=True)]
    guards, activity = play([asked] * 11, verdict=Verdict.REPLY, every_s=2 * 3600)
    assert guards[-1] is Guard.LOOP
    for away_s, rounds in ((3600, 3), (86_400, 10)):
        first, activity = play([asked], verdict=Verdict.REPLY, every_s=away_s, activity=activity)
        rest, activity = play([asked] * 11, verdict=Verdict.REPLY, activity=activity)
        assert (first + rest).count(None) == rounds


def test_a_clock_that_steps_back_costs_no_share_and_stretches_no_break():
    _, activity = play(chatter(1), verdict=Verdict.REPLY)
    assert play(chatter(1), verdict=Verdict.REPLY, every_s=-3600, activity=activity)[0] == [None]

    asked = [said(addressed=True, in_group=False)]
    _, activity = play([asked] * 41, verdict=Verdict.REPLY)
    _, activity = play([asked], verdict=Verdict.REPLY, every_s=-3600, activity=activity)
    assert play([asked], verdict=Verdict.REPLY, every_s=121, activity=activity)[0] == [None]


def test_many_friends_asking_in_turn_are_no_loop():
    asked = [[said(sender=str(n % 5), addressed=True)] for n in range(200)]
    assert set(play(asked, verdict=Verdict.REPLY)[0]) == {None}


@pytest.mark.parametrize(
    ("text", "fields", "command"),
    [
        ("闭嘴！", {}, "hush"),
        ("@偃师\u2005闭嘴", {"mentions_me": True}, "hush"),
        ("小偃，你闭嘴吧", {}, "hush"),
        ("@大周\u2005闭嘴", {}, None),
        ("他让我闭嘴", {}, None),
        ("叫本人 @偃师", {"mentions_me": True}, "call_owner"),
        ("忘记我", {}, None),
        ("发", {}, None),
        ("暂停", {}, None),
    ],
)
def test_which_lines_of_a_group_are_commands(text, fields, command):
    assert (
        Registry().recognise(message(text, chat=GROUP, **fields), ("小偃",), from_owner=False)
        == command
    )


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("发", "approve"),
        ("发 12", "approve"),
        ("改 12 晚点说", "edit"),
        ("改：3点见", "edit"),
        ("改 12", None),
        ("改天再说", None),
        ("发票记得报", None),
        ("改记忆 3 他搬家了", "memories"),
    ],
)
def test_which_lines_of_the_owner_are_commands(text, command):
    assert Registry().recognise(message(text), (), from_owner=True) == command


@pytest.mark.parametrize(
    "answer",
    [
        '```json\n{"action": "reply"}\n```',
        '我的判断：{"action": " Reply ", "message": 1, "tone": null}。',
        "{'action': 'reply', reason: '想接',}",
    ],
)
def test_a_verdict_is_read_leniently(answer):
    assert read_opinion(answer).action is Verdict.REPLY
