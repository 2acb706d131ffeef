"""Reading the owner's statements, whom a 闭嘴 means, and the judge's stable lines."""

from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest

from yanshi_contracts.ingest.lookups import FoundChat, Talker
from yanshi_judge.about import endings
from yanshi_judge.about.hearers import resolve
from yanshi_judge.about.reading import Audience, read_statement
from yanshi_judge.commands.built_in.ranking import board
from yanshi_judge.commands.registry import Registry
from yanshi_judge.messages.hushing import LineBefore, is_for_twin
from yanshi_judge.snapshots.latest import FEWEST_LINES, MOST_LINES, latest_lines
from yanshi_testkit.data.samples import line, message, snapshot

WEDNESDAY = date(2027, 1, 6)
HOME = ("main", "filehelper")
ALL = Audience(everyone=True)


def only(*names):
    return Audience(names=names)


@pytest.mark.parametrize(
    ("typed", "text", "audience", "last_day"),
    [
        ("在上海出差 到周五", "在上海出差", None, "01-08"),
        ("在上海出差 到周五 谁问都这么说", "在上海出差", ALL, "01-08"),
        ("我在上海出差，周五回来，谁问都这么说。", "我在上海出差，周五回来", ALL, None),
        ("我在上海谁问都这么说", "我在上海", ALL, None),
        ("在上海出差到周五", "在上海出差", None, "01-08"),
        ("感冒了，只告诉家人，到明天为止", "感冒了", only("家人"), "01-07"),
        ("在休假 到 1月20日 只告诉 阿林、老周", "在休假", only("阿林", "老周"), "01-20"),
        ("在休假（同事问就这么说）到下周二", "在休假", only("同事"), "01-12"),
        ("在休假 到周一 家人", "在休假", only("家人"), "01-11"),
        ("在休假 到月底 所有人", "在休假", ALL, "01-31"),
        ("在休假 到3号", "在休假", None, "02-03"),
        ("在休假 三天", "在休假", None, "01-09"),
        ("我要离职了 保密", "我要离职了", Audience(), None),
        ("我要离职了，别告诉同事", "我要离职了，别告诉同事", None, None),
        ("我要离职了，除了老板，谁问都这么说", "我要离职了，除了老板", None, None),
        ("我要离职了 别谁问都这么说", "我要离职了 别谁问都这么说", None, None),
        ("我要离职了 不可以告诉所有人", "我要离职了 不可以告诉所有人", None, None),
        ("我上班时间是周一到周五", "我上班时间是周一到周五", None, None),
        ("我最在乎的是 家人", "我最在乎的是 家人", None, None),
        ("我搬到3号楼了", "我搬到3号楼了", None, None),
    ],
)
def test_a_statement_is_parted_from_its_audience_and_its_end(typed, text, audience, last_day):
    read = read_statement(typed, WEDNESDAY)

    assert (read.text, read.audience) == (text, audience)
    assert read.last_day == (last_day and date.fromisoformat(f"2027-{last_day}"))


def test_an_end_is_implied_by_words_that_go_stale_and_refused_if_it_is_no_day():
    assert endings.day_implied("我这周在上海", WEDNESDAY) == date(2027, 1, 10)
    assert endings.day_implied("我在杭州做支付", WEDNESDAY) is None
    assert read_statement("在休假 到2月30日", WEDNESDAY).has_bad_day
    assert read_statement("在休假 到2020-01-01", WEDNESDAY).has_bad_day


def test_one_unclear_name_tells_nobody():
    lin = FoundChat(account="main", id="wxid_lin", name="阿林")
    found = {"阿林": [lin], "小王": [lin, lin]}

    assert resolve(only("家人和阿林"), {"家人": 2}, found).of("main", HOME) == (
        "circle:家人",
        "wxid_lin",
    )
    assert resolve(only("阿林"), {}, found).of("other", HOME) == ()
    assert resolve(only("阿林", "小王"), {}, found).of("main", HOME) == ()


@pytest.mark.parametrize("text", ["可以告诉我几点了", "可以给我讲个笑话吗", "近况如何", "记住了吗"])
def test_talk_with_the_twin_is_no_statement_or_audience(text):
    assert Registry().recognise(message(text), (), from_owner=True) is None


@pytest.mark.parametrize(
    ("before", "is_meant"),
    [
        ([], False),
        ([("", "twin", "哈哈", False, 5)], True),
        ([("", "twin", "哈哈", False, 600)], False),
        ([("zhou", "other", "我唱一个", False, 2), ("", "twin", "哈哈", False, 5)], False),
        ([("lin", "other", "什么鬼", False, 2), ("", "twin", "哈哈", False, 5)], True),
        ([("lin", "other", "@大周 别唱", False, 2), ("", "twin", "哈哈", False, 5)], False),
        ([("lin", "other", "@偃师 讲一个", True, 2)], True),
    ],
)
def test_a_bare_hush_is_for_whoever_spoke_last(before, is_meant):
    now = datetime.now(UTC)
    lines = [LineBefore(*fields, now - timedelta(seconds=ago)) for *fields, ago in before]

    assert is_for_twin(message("闭嘴吧", chat="1@chatroom", sender="lin"), lines) is is_meant


def test_a_quiet_day_crowns_nobody():
    text, _ = board("昨日水群榜", [Talker(id="mum", name="花开富贵", messages=3, stickers=0)])

    assert "摸鱼王" not in text and "王位空悬" in text


@pytest.mark.parametrize("kept", [20, 300])
def test_the_judges_first_line_stays_for_many_calls(kept):
    lines = [line(id=str(7919 * number)) for number in range(300)]
    contexts = (lines[:end][-kept:] for end in range(40, 300))
    seen = [latest_lines(snapshot(context=context, is_cut=True)) for context in contexts]

    assert all(FEWEST_LINES <= len(each) <= MOST_LINES for each in seen)
    assert sum(one[0] != following[0] for one, following in pairwise(seen)) < len(seen) / 4
