from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opencc import OpenCC

from yanshi_memory.memories.passages import passages
from yanshi_memory.recall.dates import spans
from yanshi_memory.recall.query import names_in, read_query
from yanshi_memory.recall.ranking import DAY_MS, Candidate, best, read, scores, signals
from yanshi_memory.recall.terms import fold, terms
from yanshi_runtime.text.incoming import normalised

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 3, 11, 0, 30, tzinfo=ZONE)  # A Wednesday, and still Tuesday in UTC.
NAMES = [
    ("李心", "li"),
    ("王建国", "wang"),
    ("🌸小美🌸", "mei"),
    ("Ann Lee", "ann"),
    ("我们", "we"),
]


def query(text):
    return read_query(fold(text), names_in(fold(text), NAMES), "asker", NOW)


DATES = {
    "昨晚说的": ("2026-03-10", "2026-03-11"),
    "大前天": ("2026-03-08", "2026-03-09"),
    "三天前": ("2026-03-08", "2026-03-09"),
    "上周三": ("2026-03-04", "2026-03-05"),
    "上个礼拜天": ("2026-03-08", "2026-03-09"),
    "上周末": ("2026-03-07", "2026-03-09"),
    "上上周": ("2026-02-23", "2026-03-02"),
    "上个月": ("2026-02-01", "2026-03-01"),
    "上个月十五号": ("2026-02-15", "2026-02-16"),
    "三个月前": ("2025-12-01", "2026-01-01"),
    "５月８号": ("2025-05-08", "2025-05-09"),
    "去年十二月": ("2025-12-01", "2026-01-01"),
    "2023年5月8日": ("2023-05-08", "2023-05-09"),
    "前年": ("2024-01-01", "2025-01-01"),
    "2024-02-29": ("2024-02-29", "2024-03-01"),
    "last May": ("2025-05-01", "2025-06-01"),
    "on 8th of May, 2023": ("2023-05-08", "2023-05-09"),
    "March 2": ("2026-03-02", "2026-03-03"),
    "two weeks ago": ("2026-02-23", "2026-03-02"),
    "last Wednesday": ("2026-03-04", "2026-03-05"),
    "上周一起吃的": ("2026-03-02", "2026-03-09"),
    "上周三个人去的": ("2026-03-02", "2026-03-09"),
    "上周天气": ("2026-03-02", "2026-03-09"),
    "上周日本": ("2026-03-02", "2026-03-09"),
    "上周一下午": ("2026-03-02", "2026-03-03"),
    "上週三": ("2026-03-04", "2026-03-05"),
    "100天前": ("2025-12-01", "2025-12-02"),
    "一百二十天以前": ("2025-11-11", "2025-11-12"),
    "100 days ago": ("2025-12-01", "2025-12-02"),
    "所以前天": ("2026-03-09", "2026-03-10"),
    "前天天气": ("2026-03-09", "2026-03-10"),
    "昨晚上": ("2026-03-10", "2026-03-11"),
    "不过去年": ("2025-01-01", "2026-01-01"),
    "2月29日": ("2024-02-29", "2024-03-01"),
    "the day before yesterday": ("2026-03-09", "2026-03-10"),
    "summer of 2022": ("2022-01-01", "2023-01-01"),
    "in 2022": ("2022-01-01", "2023-01-01"),
}


@pytest.mark.parametrize(("text", "days"), DATES.items())
def test_a_date_is_read_against_the_time_of_asking(text, days):
    first = spans(fold(text), NOW)[0]
    assert first == tuple(
        datetime.fromisoformat(day).replace(tzinfo=ZONE).timestamp() * 1000 for day in days
    )


NO_DATES = """今天好累|明天见|下周三|13月40号|you may go|9999年|一个月工资|2025年之前|目前天气
|以前天天|提前天|晚上月亮|马上周末|这周围|爱上周杰伦|过去年轻|五月天|一月一次|第三天前往|1.5年前
|12000年|2000年薪|of 2000 yuan|in 2000 words|plan 3 may be fine|twenty two days ago"""


@pytest.mark.parametrize("text", NO_DATES.split("|"))
def test_what_is_no_past_date_gives_none(text):
    assert spans(text, NOW) == []


def test_a_dates_words_are_still_searched_for():
    assert {"一起", "上周"} <= query("上周一起吃的").weights.keys()


@given(
    st.lists(st.sampled_from([*"0129十二两上前去个周天月年号 -", "last ", "may", " ago"]))
    | st.lists(st.text())
)
def test_any_text_can_be_asked(parts):
    assert all(start < end for start, end in query("".join(parts)).spans)


SPEAKERS = {
    "老王说的那家店": {"wang"},
    "建国和小美去哪了": {"wang", "mei"},
    "王哥和美美说的": {"wang", "mei"},
    "阿国呢": {"wang"},
    "小心点": set(),
    "问问ann吧": {"ann"},
    "the annual plan": set(),
    "我们去哪": set(),
    "我上次跟你说的事": {"asker"},
    "你跟我说过": set(),
    "what did I tell you": {"asker"},
}


@pytest.mark.parametrize(("text", "people"), SPEAKERS.items())
def test_who_a_query_names(text, people):
    assert query(text).speakers == people


def test_terms_meet_across_spellings():
    assert set(terms(fold("火锅"))) <= set(terms(fold("想去吃火锅吗")))
    assert terms(fold("ＰＡＩＮＴＥＤ")) == terms(fold("the paintings"))
    assert terms("13800000001") != terms("13800000002")


@pytest.mark.parametrize("word", ["成都", "可乐", "地铁", "过敏", "太太", "可可", "会计", "和田"])
def test_a_word_with_a_function_character_is_a_term(word):
    assert word in terms(f"我的{word}呢") and word in query(f"{word}是什么").weights


def test_traditional_and_simplified_meet():
    assert terms(fold("對花生過敏，在臺灣")) == terms(fold("对花生过敏,在台湾"))
    assert query("王建國說的").speakers == {"wang"}


def test_the_converter_is_skipped_only_where_it_would_change_nothing():
    convert = OpenCC("t2s").convert
    characters = map(chr, range(0x3400, 0xA000))
    assert [each for each in characters if fold(each) != convert(normalised(each))] == []


def candidate(id, text, days_ago=100, **fields):
    at_ms = int(NOW.timestamp() * 1000) - (days_ago + id) * DAY_MS
    usual = dict.fromkeys(Candidate._fields, "") | dict.fromkeys(("before", "after", "sources"))
    said = {
        "id": id,
        "type": "message",
        "text": text,
        "at_ms": at_ms,
        "from_me": False,
        "origin": "other",
    }
    return Candidate(**usual | said | fields)


SIGNALS = {
    "a time word": ("爬山", candidate(2, "明天爬山"), candidate(1, "周围爬山")),
    "an answer over a question": ("爬山", candidate(2, "爬山了"), candidate(1, "爬山吗")),
    "recency": ("爬山", candidate(1, "爬山", 1), candidate(2, "爬山", 60)),
    "the twin's words": ("你答应的爬山", candidate(2, "爬山", from_me=True), candidate(1, "爬山")),
    "the very month": ("上个月爬山", candidate(2, "爬山", 20), candidate(1, "爬山", 5)),
    "a reviewed memory": ("爬山", candidate(2, "爬山", type="memory"), candidate(1, "爬山")),
}


@pytest.mark.parametrize(("text", "winner", "loser"), SIGNALS.values(), ids=SIGNALS)
def test_each_signal_decides_between_equals(text, winner, loser):
    of_loser, of_winner = scores(query(text), [read(query(text), c) for c in (loser, winner)], {})
    assert of_winner > of_loser


def ranked(text, items, count):
    readings = [read(query(text), item) for item in items]
    return [item.id for _, item in best(readings, scores(query(text), readings, {}), count)]


def talk(*lines, first=1):
    """One episode of (sender, text), a second apart."""
    ids = range(first, first + len(lines))
    start = candidate(first, "").at_ms
    return [
        candidate(id, text, sender=sender, at_ms=start + 1000 * id)._replace(
            before=id - 1 if id - 1 in ids else None, after=id + 1 if id + 1 in ids else None
        )
        for id, (sender, text) in zip(ids, lines, strict=True)
    ]


def test_the_same_line_fills_one_place():
    texts = ["去爬山！", "去爬山", "去 爬山。", "爬山花了1.5元", "爬山花了15元"]
    found = ranked("爬山", [candidate(id, text) for id, text in enumerate(texts, 1)], 9)
    assert len(found) == 3 and {4, 5} < set(found)


def test_one_long_talk_leaves_places_for_other_moments():
    long_talk = talk(*((f"p{n % 2}", f"爬山第{n}段") for n in range(30)))
    others = [candidate(50, "秋天爬山看红叶"), candidate(60, "带狗爬山累坏了")]
    assert {50, 60} <= set(ranked("爬山", long_talk + others, 12))


def test_a_whole_burst_answers_the_burst_that_asked():
    lines = [("a", "嗯嗯"), ("a", "新养的猫"), ("a", "叫啥？"), ("b", "哈"), ("b", "年糕")]
    late = {each.burst_answer for each in list(read_signals("猫", talk(*lines)))[3:]}
    assert late == {1}


def read_signals(text, items):
    return signals(query(text), [read(query(text), item) for item in items], {})


def test_a_note_is_cut_under_its_headings_and_loses_nothing():
    found = passages("开头\n# 店\n## 停车\n" + "地下免费。" * 200 + "\n# 其他\n" + "长" * 900)
    assert found[0] == "开头" and found[1].startswith("店 / 停车：地下免费。")
    assert max(map(len, found)) < 500
    assert ("".join(found).count("免费"), "".join(found).count("长")) == (200, 900)
