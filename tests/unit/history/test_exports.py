import csv
import io
import json
import re
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from yanshi_contracts.ingest.history import NOTICES
from yanshi_history.exports import source
from yanshi_history.exports.batches import batches
from yanshi_history.exports.participants import find_owner, identify, own_chat
from yanshi_history.exports.records import Unreadable
from yanshi_history.exports.source import Source
from yanshi_history.exports.spool import Spool
from yanshi_history.exports.times import Times
from yanshi_history.formats import json_stream

CASES = Path(__file__).parents[2] / "cases" / "exports"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
REPORTED = json.loads((CASES.parent / "reported/exports/expected.json").read_bytes())
CSVS = [name for name in EXPECTED if name.endswith(".csv")]
ZONE = ZoneInfo("Asia/Shanghai")


@pytest.fixture
def read(tmp_path):
    def read(data, me=("阿岚",), order=None):
        path = tmp_path / "no-telling-suffix"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        with closing(Spool()) as spool:
            talks = spool.load(Source(path), Times(ZONE, order), lambda share: None)
            owner = find_owner(talks, me)
            read.bad_rows = list(map(str, talks[0].export.first_bad_rows))
            return [
                {"chat": chat.id, "at": at, "kind": kind, "text": text, "key": id}
                | batch["speakers"][place]
                for talk, chat in ((talk, own_chat(talk, owner)) for talk in talks)
                for batch in batches(talk, identify(talk, owner, chat.id, in_group=chat.is_group))
                for id, place, at, kind, text, _, _ in batch["lines"]
            ]

    return read


def case(name):
    return (CASES / name).read_bytes()


def text_of(name):
    return (CASES / name).read_text(encoding="utf-8-sig")


ARKME = text_of("../reported/exports/weflow_arkme_group.json")


def gist(lines):
    return [(x["chat"], x["id"], x["mine"], x["at"] // 60, x["kind"], x["text"]) for x in lines]


@pytest.mark.parametrize("name", [*EXPECTED, *(f"../reported/exports/{name}" for name in REPORTED)])
def test_each_case_has_its_counts_and_only_peoples_own_words(read, name):
    expected = dict((EXPECTED | REPORTED)[Path(name).name])
    lines = read(case(name), [expected.pop("me")] if "me" in expected else [])
    assert expected == {
        "messages": len({line["key"] for line in lines}),
        "from_me": sum(line["mine"] for line in lines),
        "senders": len({line["id"] for line in lines if line["kind"] not in NOTICES}),
    }
    said = "\n".join(line["text"] for line in lines)
    assert not re.search(r"引用.{3}|<msg|<revokemsg|微信图片_|wxid_|laoqi_|路人甲", said)
    if "清单:" in said or "雨衣" in said:
        assert "清单:\n雨衣" in said


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".zip")])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_bom_and_other_line_ends_change_nothing(read, name, end):
    assert read("\ufeff" + text_of(name).replace("\n", end)) == read(case(name))


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".zip")])
@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_gbk_and_utf_16_read_the_same_wherever_the_sample_ends(read, name, encoding, monkeypatch):
    expected = read(case(name))
    for size in (2**15, 400, 402, 404):
        monkeypatch.setattr(source, "_SAMPLE_BYTES", size)
        assert read(text_of(name).encode(encoding)) == expected == read(case(name))


def test_pasted_text_needs_no_blank_lines_and_its_notices_are_nobodys(read):
    said = [("豆豆", "起了没"), ("阿岚", '嗯\n"豆豆" 撤回了一条消息'), ("老乔", "你撤回了一条消息")]
    lines = read("".join(f"{name}\n2025年06月16日 中午1:40\n{text}\n" for name, text in said))
    assert [(x["name"], x["kind"]) for x in lines] == [
        *(("豆豆", "text"), ("阿岚", "text"), ("", "revoke"), ("", "revoke"))
    ]
    assert (lines[1]["text"], datetime.fromtimestamp(lines[1]["at"], ZONE).hour) == ("嗯", 13)


@pytest.mark.parametrize(
    ("clock", "hour"), [("中午11:40", 11), ("中午12:10", 12), ("晚上12:10", 0), ("傍晚6:10", 18)]
)
def test_a_word_for_the_time_of_day(clock, hour):
    assert datetime.fromtimestamp(Times(ZONE).seconds(f"2025/6/1 {clock}"), ZONE).hour == hour


def test_a_name_comes_from_the_members_where_a_message_has_only_the_id(read):
    document = json.loads(case("chatlab_private.json"))
    for message in document["messages"]:
        message["accountName"] = message["sender"]
    assert read(json.dumps(document)) == read(case("chatlab_private.json"))


def test_a_line_with_no_sender_is_named_and_left_out(read):
    lines = read(ARKME.replace('"senderID": 3,\n      "platform', '"senderID": 9, "platform', 1))
    assert {line["name"] for line in lines} == {"阿岚", "豆豆", "老乔"} and len(lines) == 5
    assert read.bad_rows == ["line 58: it has no sender"]


def hints(lines):
    return [(x["chat"], x["id"], x["mine"], x["kind"], x["text"]) for x in lines]


def test_telegram_has_the_bot_apis_ids_and_no_login_codes(read):
    lines = read(text_of("telegram_account.json").replace("\\u0007", "\\x07"))
    assert hints(lines) == [
        ("5002", "5002", False, "text", "看这个 https://example.com\a"),
        ("5002", "5001", True, "image", "[图片] 到了"),
        ("5002", "5001", True, "forward", "[聊天记录]"),
        ("-1000000000077@group", "", False, "join", "[入群]"),
        ("-1000000000077@group", "-1000000000077", False, "text", "周六集合"),
        ("-88@group", "5003", False, "sticker", "[表情] 👍"),
    ]
    assert [x["key"][:5] for x in lines[1::2]] == ["5002:", "-1000", "t:684"]


def test_in_one_telegram_chat_the_owner_is_whoever_is_not_the_chat(read):
    codes, private, *_ = json.loads(case("telegram_account.json"))["chats"]["list"]
    assert [x["mine"] for x in read(json.dumps(private), me=[])] == [False, True, True]
    with pytest.raises(Unreadable, match="only login codes"):
        read(json.dumps(codes))


def test_qq_has_onebots_ids_and_no_quoted_or_recalled_words(read):
    assert hints(read(case("qq_group.json"), me=[])) == [
        ("7001@group", "10002", False, "text", "周六去吗[微笑]"),
        ("7001@group", "10001", True, "text", "去"),
        ("7001@group", "10002", False, "image", "[图片] 这条路"),
        ("7001@group", "", False, "revoke", "[撤回了一条消息]"),
    ]


@pytest.mark.parametrize(
    "head",
    [
        *("[2026/1/{} 14:05:00] ", "2026/1/{} 下午2:05 - ", "1/{}/26, 2:05\u202fPM - "),
        *("{}.01.26, 14.05 - ", "\u200e[{}/01/2026, 2:05:00 p. m.] ", "{}. 1. 2026. 14:05 - "),
    ],
)
def test_whatsapp_in_each_regions_spelling(read, head):
    said = ["Messages are encrypted.", "阿林: 清单:\n雨衣", "阿岚: \u200eimage omitted"]
    said += ["阿林: This message was deleted", "阿岚: no image omitted"]
    lines = read("".join(f"{head.format(9 + n)}{text}\n" for n, text in enumerate(said)))
    assert [(x["name"], x["kind"], x["text"]) for x in lines[1:]] == [
        *(("阿林", "text", "清单:\n雨衣"), ("阿岚", "image", "[图片]")),
        *(("", "revoke", "[撤回了一条消息]"), ("阿岚", "text", "no image omitted")),
    ]
    assert lines[0]["at"] == datetime(2026, 1, 9, 14, 5, tzinfo=ZONE).timestamp()


def test_whatsapps_day_and_month_are_told_by_the_order_of_time_or_asked_about(read):
    first, second = "1/9/26, 14:05 - 阿岚: a\n", "2/1/26, 14:05 - 阿林: b\n"
    assert datetime.fromtimestamp(read(first + second)[0]["at"], ZONE).month == 1
    with pytest.raises(Unreadable, match="'1/9/26' at line 1 is ambiguous"):
        read(first)
    assert datetime.fromtimestamp(read(first, order="dmy")[0]["at"], ZONE).month == 9


@pytest.mark.parametrize("name", CSVS)
@pytest.mark.parametrize("separator", ",;\t")
def test_a_csv_after_excel_is_the_same_chat(read, name, separator):
    def excel(cell):
        if re.fullmatch(r"\d{4}-\d\d-\d\d [\d:]{8}", cell):
            at = datetime.fromisoformat(cell)
            return f"{at.year}/{at.month}/{at.day} {at.hour}:{at:%M}"
        return f"{int(cell):.5E}" if re.fullmatch(r"\d{10,}", cell) else cell

    rows = [[excel(cell) for cell in row[::-1]] for row in csv.reader(io.StringIO(text_of(name)))]
    saved = io.StringIO()
    blank = [""] * len(rows[0])
    csv.writer(saved, delimiter=separator).writerows([["聊天记录"], [], *rows, blank, blank])
    lines = read(saved.getvalue())
    assert gist(lines) == gist(read(case(name))) and not read.bad_rows
    assert len({line["key"] for line in lines}) == len(lines)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".json")])
def test_json_reads_alike_with_its_header_last_and_across_chunks(read, name, monkeypatch):
    expected = read(case(name))
    monkeypatch.setattr(json_stream, "_CHUNK_CHARS", 7)
    assert read(json.dumps(json.loads(case(name)), sort_keys=True, indent=1)) == expected


@pytest.mark.parametrize(
    "written",
    [
        *("2024-10-14 21:05:00", "2024/10/14 21:05", "2024年10月14日 下午9:05", "14.10.2024 21:05"),
        *("10/14/2024 9:05 PM", "Oct 14, 2024 9:05 pm", "2024-10-14T13:05:00.000Z"),
        *("1728911100", "1728911100000", "45579.878472222"),
    ],
)
def test_date_spellings(written):
    assert Times(ZONE).seconds(written) == 1728911100


def test_an_ambiguous_date_is_asked_about(read):
    saved = text_of("pywxdump_group.csv").replace("2025-04-23", "03/04/2025")
    with pytest.raises(Unreadable, match=r"'03/04/2025 08:47:54' at line 2 .*--date-order"):
        read(saved)
    assert datetime.fromtimestamp(read(saved, order="dmy")[0]["at"], ZONE).month == 4


def test_a_bad_row_is_named_by_its_line_and_costs_no_other(read):
    saved = text_of("pywxdump_group.csv").replace("去啊 必须去", '"去啊')
    assert len(read(saved.replace("2025-04-23 08:53:28", "昨天"))) == 26
    assert [row[:7] for row in read.bad_rows] == ["line 3:", "line 5:"]
    lines = text_of("chatlab_group.jsonl").split("\n")
    assert len(read("\n".join([*lines[:11], "{oops", *lines[12:]]))) == 27
    assert read.bad_rows == ["line 12: it is not JSON"]


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(f"{name}.txt", data)
    return packed.getvalue()


REFUSED = {
    "cut JSON": (case("weflow_group.json")[:3000], r"cut off .*line \d+"),
    "cut JSONL": (case("chatlab_group.jsonl")[:-9], r"cut off .*line 38"),
    "cut row": (case("pywxdump_group.csv")[:-60], r"cut off .*line \d+"),
    "cut quote": (text_of("pywxdump_group.csv").partition("·登山杖")[0], r"cut off .*line 14"),
    "cut text": (text_of("wechat_copied_private.txt").partition("不看了")[0], "cut off"),
    "cut ZIP": (case("wechat_own_group.zip")[:600], "ZIP is cut off"),
    "a stray byte": (case("wechatmsg_group.csv") + b"\xff\xff\n", "Line 33 is not text"),
    "cut GBK": (text_of("chatlab_private.json").encode("gb18030")[:2001], "cut off"),
    "no senders": (
        ARKME.replace('"senders"', '"others"'),
        "no sender but you.*line 36: it has no sender",
    ),
    "prose": ("hello\nworld\n", "not a chat export"),
    "other JSON": ('{"messages": [{"role": "user", "content": "hi"}]}', "not a chat export"),
    "deep": ('{"messages": [' + "[" * 100_000, "broken at line 1"),
    "bomb": (zipped(a=b"\n" * 2**25), "over the limit"),
    "two transcripts": (zipped(a="", b=""), "several transcripts"),
}


@pytest.mark.parametrize(("data", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_with_its_cause(read, data, message):
    with pytest.raises(Unreadable, match=message):
        read(data)


def test_the_owner_is_never_guessed(read):
    with pytest.raises(Unreadable, match="--me") as asked:
        read(case("wechat_copied_private.txt"), me=[])
    assert [(each.name, each.lines) for each in asked.value.senders] == [
        ("阿岚", 12),
        ("林小禾", 11),
    ]
    with pytest.raises(Unreadable, match="2 senders are called"):
        read(text_of("chatlab_group.jsonl").replace("豆豆", "阿岚"))


def test_an_all_chats_file_is_split_by_chat(read):
    header = "TalkerId,Type,IsSender,CreateTime,StrContent,Remark,NickName,Sender\n"
    rows = ["1,1,0,1717419703,a,,妈,妈", "2,1,0,1717419704,b,,群,甲", "1,1,1,1717419705,c,,妈,我"]
    lines = read(header + "\n".join([*rows, "2,1,0,1717419706,d,,群,乙\n"]))
    assert [(x["text"], x["chat"].endswith("@chatroom")) for x in lines] == [
        *(("a", False), ("c", False), ("b", True), ("d", True))
    ]
