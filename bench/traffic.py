"""The made-up chat that every contender hears."""

import itertools
import random
from dataclasses import dataclass, field

_SUBJECTS = ("我", "老周", "阿林", "我妈", "他们", "新来的同事", "房东", "小王")
_TIMES = ("今天", "昨晚", "这周末", "下个月", "刚才", "明天中午", "过年的时候")
_DEEDS = (
    "想去吃火锅",
    "在公司加班到十点",
    "要带猫去打疫苗",
    "说那部电影挺好看的",
    "把钥匙落在出租车上了",
    "打算去杭州看看西湖",
    "买了一台新的 MacBook",
    "迷上了打羽毛球",
    "又堵在三环上了",
)
_ENDINGS = ("", "，哈哈", "，听说了吧", "，你们觉得呢", "，真是没想到", "[捂脸]")
SENDERS, GROUPS, MENTION_EVERY = 2000, 200, 50
_numbers = itertools.count(1)


@dataclass(frozen=True, slots=True)
class Remark:
    text: str
    person: int
    group: int | None = None
    """None in a private chat."""
    mention: bool = False
    number: int = field(default_factory=lambda: next(_numbers))


def sentence(rng: random.Random) -> str:
    return "".join(rng.choice(part) for part in (_SUBJECTS, _TIMES, _DEEDS, _ENDINGS))


def group_traffic(messages: int, groups: int, mention_every: int) -> list[Remark]:
    """Mentions go round the groups, so that two are never close enough to share a reply."""
    rng = random.Random(0)
    remarks = []
    for position in range(1, messages + 1):
        mention = position % mention_every == 0
        group = position // mention_every % groups if mention else rng.randrange(groups)
        remarks.append(Remark(sentence(rng), rng.randrange(SENDERS), group, mention))
    return remarks
