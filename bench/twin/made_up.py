"""A made-up history of any length, as a chatlog export or a PyWxDump one."""

import csv
import json
import math
import random
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

ZONE = timezone(timedelta(hours=8))
OWNER = ("wxid_alan", "阿岚")
FRIENDS = [
    (f"wxid_friend{n}", name)
    for n, name in enumerate(["林小禾", "老妈", "豆豆", "老齐", "小满", "糖糖"])
]
GROUPS = [("1001@chatroom", "周六爬山小分队"), ("1002@chatroom", "三楼读书会")]

_THINGS = [
    "火锅",
    "奶茶",
    "爬山",
    "加班",
    "电影",
    "咖啡",
    "猫咪",
    "烧烤",
    "游泳",
    "搬家",
    "旧书店",
    "羽毛球",
    "演唱会",
    "螺蛳粉",
]
_WHEN = ["今天", "明天", "周末", "晚上", "下周", "刚才", "昨天", "中午"]
_OWN = [
    "{}想{}",
    "{}不聊{}了",
    "{} {}走起",
    "{}满脑子{}",
    "{}又是{}啊",
    "{}就{}吧",
    "{}有{}没",
    "{}先{}再说",
]
_THEIRS = ["{}一起{}吗？", "{}的{}怎么样？", "我{}在想{}的事。", "{}看到{}，就想起你。"]
_SAYINGS = ["哈哈哈", "行吧行吧", "绝了", "笑死", "好嘞", "信我", "问题不大", "咋啦"]
_FACES = ["[捂脸]", "[旺柴]", "😂", "[OK]", "🥲", "[月亮]"]
_HOURS = [3, 1, 0, 0, 0, 0, 0, 1, 3, 4, 4, 5, 9, 6, 3, 3, 4, 5, 7, 8, 10, 13, 14, 8]
_KINDS = {1: "文本", 3: "图片", 34: "语音", 47: "动画表情"}


class Said(NamedTuple):
    chat: tuple[str, str]
    sender: tuple[str, str]
    at: datetime
    type: int
    text: str


def history(count: int, days: int = 1095) -> Iterator[Said]:
    chance, start = random.Random(7), datetime(2023, 1, 1, tzinfo=ZONE)

    def skewed(choices: list[str]) -> str:
        return choices[int(len(choices) * chance.random() ** 2)]

    left = count
    while left:
        done = (count - left) / count
        day = int(days * (done + math.sin(17 * done) / 50 + math.sin(43 * done) / 150))
        hour = chance.choices(range(24), _HOURS)[0]
        at = start + timedelta(days=day, hours=hour, seconds=chance.randrange(3600))
        late = day / days
        weights = [9 - 6 * late, 4, 1 + 9 * late, 2, 3 - 2 * late, 1, 5, 2]
        chat = chance.choices([*FRIENDS, *GROUPS], weights)[0]
        for _ in range(length := min(left, chance.randrange(2, 24))):
            mine = chance.random() < (0.25 if chat in GROUPS else 0.52)
            sender = OWNER if mine else chance.choice(FRIENDS) if chat in GROUPS else chat
            text = chance.choice(_OWN if mine else _THEIRS).format(skewed(_WHEN), skewed(_THINGS))
            if mine and chance.random() < 0.3:
                text = skewed(_SAYINGS)
            if mine and chance.random() < 0.15:
                text += skewed(_FACES)
            at += timedelta(seconds=1 + int(chance.expovariate(1 / 50)))
            yield Said(chat, sender, at, chance.choices(list(_KINDS), [84, 6, 2, 8])[0], text)
        left -= length


def write_csv(path: Path, count: int) -> None:
    """With random 64-bit ids, as WeChat's are, which is the hard case for an index."""
    chance = random.Random(8)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["MsgSvrID", "type_name", "is_sender", "talker", "room_name", "msg", "CreateTime"]
        )
        for chat, sender, at, type, text in history(count):
            who = (int(sender == OWNER), sender[0], chat[0])
            writer.writerow([chance.getrandbits(63), _KINDS[type], *who, text, f"{at:%F %T}"])


def write_json(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, (chat, sender, at, type, text) in enumerate(history(count)):
            record = {
                "time": at.isoformat(),
                **dict(zip(("talker", "talkerName"), chat, strict=True)),
                **dict(zip(("sender", "senderName"), sender, strict=True)),
                "isSelf": sender == OWNER,
                "type": type,
                "content": text if type == 1 else "",
            }
            file.write(("," if number else "[") + json.dumps(record, ensure_ascii=False))
        file.write("]")
