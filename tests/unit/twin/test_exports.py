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

from yanshi_contracts.history import NOTICES
from yanshi_twin.exports import json_stream
from yanshi_twin.exports.batches import batches
from yanshi_twin.exports.cast import Told
from yanshi_twin.exports.records import Unreadable
from yanshi_twin.exports.source import Source
from yanshi_twin.exports.spool import Spool
from yanshi_twin.exports.times import Times

CASES = Path(__file__).parents[2] / "cases" / "exports"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
CSVS = [name for name in EXPECTED if name.endswith(".csv")]
ZONE = ZoneInfo("Asia/Shanghai")


@pytest.fixture
def read(tmp_path):
    def read(data, me=("阿岚",), order=None):
        path = tmp_path / "no-telling-suffix"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        with closing(Spool()) as spool:
            loaded = spool.load(Source(path), Times(ZONE, order), lambda share: None)
            spool.place(loaded, Told(me))
            read.bad_rows = loaded.export.first_bad_rows
            return [
                {"chat": batch["chat"], "at": at, "kind": kind, "text": text, "key": id}
                | batch["speakers"][place]
                for batch in batches(spool)
                for id, place, at, kind, text, _, _ in batch["lines"]
            ]

    return read


def case(name):
    return (CASES / name).read_bytes()


def text_of(name):
    return (CASES / name).read_text(encoding="utf-8-sig")


def gist(lines):
    return [(x["chat"], x["id"], x["mine"], x["at"] // 60, x["kind"], x["text"]) for x in lines]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_case_has_its_counts_and_only_peoples_own_words(read, name):
    expected = dict(EXPECTED[name])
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
    "GBK": (text_of("wechatmsg_group.csv").encode("gb18030"), "not UTF-8 text at line 2"),
    "UTF-16": (text_of("wechatmsg_group.csv").encode("utf-16"), "not UTF-8 text at line 1"),
    "prose": ("hello\nworld\n", "not a chat export"),
    "Telegram": ('{"messages": [{"from_id": "user1", "text": "hi"}]}', "not a chat export"),
    "deep": ('{"messages": [' + "[" * 100_000, "broken at line 1"),
    "bomb": (zipped(a=b"\n" * 2**25), "over the limit"),
    "two transcripts": (zipped(a="", b=""), "several transcripts"),
}


@pytest.mark.parametrize(("data", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_with_its_cause(read, data, message):
    with pytest.raises(Unreadable, match=message):
        read(data)


def test_the_owner_is_never_guessed(read):
    with pytest.raises(Unreadable, match=r"(?s)--me.*12  阿岚.*11  林小禾"):
        read(case("wechat_copied_private.txt"), me=[])
    with pytest.raises(Unreadable, match="2 senders are called"):
        read(text_of("chatlab_group.jsonl").replace("豆豆", "阿岚"))


def test_an_all_chats_file_is_split_by_chat(read):
    header = "TalkerId,Type,IsSender,CreateTime,StrContent,Remark,NickName,Sender\n"
    rows = ["1,1,0,1717419703,a,,妈,妈", "2,1,0,1717419704,b,,群,甲", "1,1,1,1717419705,c,,妈,我"]
    lines = read(header + "\n".join([*rows, "2,1,0,1717419706,d,,群,乙\n"]))
    assert [(x["text"], x["chat"].endswith("@chatroom")) for x in lines] == [
        *(("a", False), ("c", False), ("b", True), ("d", True))
    ]
