"""Who is who, as code guesses it."""

from datetime import timedelta

import pytest

from yanshi_ingest.relations.guessing import Evidence, propose


def guess(remark, own_lines=(), *, in_group=False, years=0):
    known_for = timedelta(days=365 * years)
    return propose(
        Evidence("id", remark, remark, in_group, 2 * len(own_lines), known_for, own_lines)
    )


@pytest.mark.parametrize(
    ("remark", "own_lines", "relation", "calls_them", "circle"),
    [
        ("A妈妈❤", [], "母亲", "", "家人"),
        ("朵朵妈妈", [], "", "", ""),
        ("花开富贵", ["知道啦妈", "妈，我到了"], "母亲", "妈", "家人"),
        ("阿林", ["我妈 来了", "妈的", "妈的", "你妈", "你妈"], "", "", ""),
        ("王建国", ["好的王总", "王总您看下"], "上司", "王总", "同事"),
        ("客户 李总 难缠", [], "客户", "", "同事"),
        ("老周 大学室友", ["老周 在吗", "老周你来不"], "同学", "老周", "朋友"),
    ],
)
def test_a_relation_comes_from_the_remark_or_the_owners_lines(
    remark, own_lines, relation, calls_them, circle
):
    found = guess(remark, own_lines)

    assert (found.relation, found.calls_them, found.circle) == (relation, calls_them, circle)


def test_a_friend_of_years_is_close_and_a_group_gets_only_a_circle():
    friend, group = guess("阿林", ["哈哈"] * 300, years=5), guess("支付项目组", in_group=True)

    assert (friend.relation, friend.circle) == ("老朋友", "朋友") and friend.closeness >= 70
    assert guess("中介").closeness == 10
    assert (group.relation, group.closeness, group.circle) == ("", None, "同事")
