from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from yanshi_history import phrases
from yanshi_history.report.figures import Names, figures
from yanshi_history.report.page import report_page
from yanshi_history.report.tally import Tally
from yanshi_history.tasks.reporting import period

ZONE = ZoneInfo("Asia/Shanghai")
MONDAY_NIGHT = int(datetime(2025, 1, 6, 23, tzinfo=ZONE).timestamp())
DAY = 86_400
HOSTILE = "<img src=x onerror=alert(1)>"


def said(chat, second, who, text="好", kind="text"):
    origin = {"me": "owner", "twin": "twin"}.get(who, "other")
    name = {"lin": "林小禾", "dou": HOSTILE, "me": "阿岚"}.get(who, "")
    return (chat, MONDAY_NIGHT + second, who, name, origin, kind, text, None, "")


GROUPS = {"1@chatroom"}
LINES = [
    *(said("dou", 40 * DAY + n, "me" if n % 2 else "dou", "小禾来了") for n in range(4)),
    said("lin", 0, "lin"),
    said("lin", 30, "me", "行吧[捂脸]"),
    said("lin", 40, "", "撤回", kind="revoke"),
    said("lin", 150, "lin"),
    said("lin", DAY, "me", "行吧"),
    said("lin", DAY + 5, "twin", "行吧"),
    said("lin", DAY + 3700, "me", "[表情]", kind="sticker"),
]


def test_the_figures_of_a_small_history():
    shown = figures(Tally(ZONE, LINES[4:], GROUPS), Names({"lin": "林小禾"}, GROUPS, None))
    assert (shown.chat, shown.messages, shown.own, shown.by_twin) == ("林小禾", 5, 3, 1)
    assert (shown.week[0][23], shown.week[1][23], shown.week[2][0]) == (1, 1, 1)
    assert (shown.own_wait_s, shown.their_wait_s) == (30, 120)
    assert (shown.own_starts, shown.starters) == (1, [("林小禾", 1)])
    assert (shown.catchphrases, shown.faces) == ([("行吧", 2)], [("[捂脸]", 1)])
    assert shown.own_streak[1:] == (3, date(2025, 1, 8))
    assert shown.kinds == [("text", 2), ("sticker", 1)]


def test_the_closest_people_and_how_that_changed():
    closest = figures(Tally(ZONE, LINES, GROUPS), Names({}, GROUPS, None)).closest
    assert closest == [("dou", 3, [0, 1], 1), ("lin", 2, [1, 0], -1)]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_names_stay_text_and_a_mask_leaves_none(language):
    page = report_page(LINES, {}, GROUPS, ZONE, language, masked=False)
    assert "小禾来了" in page and "&lt;img src=x" in page and HOSTILE not in page
    masked = report_page(LINES, {}, GROUPS, ZONE, language, masked=True)
    assert "行吧" in masked and not [name for name in ("小禾", "onerror", "阿岚") if name in masked]


def test_a_history_in_which_the_owner_never_speaks_has_a_page():
    assert "林小禾" in report_page(
        [said("1@chatroom", 0, "lin")], {}, GROUPS, ZONE, "zh", masked=False
    )


def test_words_are_found_whole():
    lines = [
        f"{a}螺蛳粉{b}" for a in ("想吃", "今天", "不要", "点个") for b in ("吧", "了", "", "啊")
    ]
    assert phrases.words(lines, 1) == [("螺蛳粉", 16)]


def test_a_period_includes_both_of_its_ends():
    assert len(period("2024", "2024", ZONE)) == 366 * DAY
    assert len(period("2025-02", "2025-02", ZONE)) == 28 * DAY
    assert len(period("2025-01-31", "2025-02-01", ZONE)) == 2 * DAY
