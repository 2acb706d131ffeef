"""Guesses a chat's relation, form of address, closeness and circle. No database inside."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from yanshi_contracts.ingest.proposals import Proposal
from yanshi_contracts.judge.owner.about import USUAL_CIRCLES

FAMILY, FRIENDS, WORK = USUAL_CIRCLES


@dataclass(frozen=True)
class _Kind:
    relation: str
    circle: str
    in_remark: str
    """A pattern for the remark."""
    addresses: tuple[str, ...] = ()
    """What the owner would call such a person."""


# The first that fits wins. A kinship word must be the whole remark: 朵朵妈妈 is not one's mother.
_KINDS = (
    _Kind(
        "母亲",
        FAMILY,
        "^(?:[老我阿]?妈妈?|妈咪|老?娘|母亲大?人?|母上大?人?|mom|mum)$",
        ("妈", "妈妈", "老妈", "妈咪"),
    ),
    _Kind(
        "父亲", FAMILY, "^(?:[老我阿]?爸爸?|老?爹|父亲大?人?|dad)$", ("爸", "爸爸", "老爸", "爹")
    ),
    _Kind(
        "妻子",
        FAMILY,
        "^(?:我的?)?(?:老婆|媳妇儿?|太太|夫人|wife)(?:大人)?$",
        ("老婆", "媳妇", "媳妇儿"),
    ),
    _Kind("丈夫", FAMILY, "^(?:我的?)?(?:老公|husband)$", ("老公",)),
    _Kind("孩子", FAMILY, "^(?:[大小]?儿子|[大小]?女儿|闺女)$", ("儿子", "闺女")),
    _Kind("兄弟姐妹", FAMILY, "^[老我亲大二三]?(?:哥哥?|姐姐?|弟弟?|妹妹?)$"),
    _Kind(
        "长辈",
        FAMILY,
        "^(?:爷爷|奶奶|外[公婆]|姥[姥爷]|岳[父母]|婆婆|公公|丈母娘)$",
        ("爷爷", "奶奶", "外公", "外婆", "姥姥", "姥爷"),
    ),
    _Kind(
        "亲戚", FAMILY, "^[大二三四小]?(?:[舅姑姨叔伯婶嫂]{1,2}[妈父夫爹子]?)$|^[表堂][哥姐弟妹]"
    ),
    _Kind(
        "恋人", "", "^(?:[男女]朋友|[男女]友|对象|宝贝|宝宝|亲爱的)$", ("宝贝", "宝宝", "亲爱的")
    ),
    _Kind("客户", WORK, "客户|甲方"),
    _Kind("上司", WORK, "老板|领导|总监|经理|主管|主任|组长|boss|^.{1,2}总", ("老板", "领导")),
    _Kind("同事", WORK, "同事|产品|前端|后端|运营|财务|人事|实习生|^hr"),
    _Kind("老师", "", "老师|导师|教授", ("老师",)),
    _Kind("同学", FRIENDS, "同学|室友|舍友|大学|高中|初中|小学|学[长姐弟妹]"),
    _Kind("老朋友", FRIENDS, "发小|闺蜜|死党"),
)
_BY_ADDRESS = {address: kind for kind in _KINDS for address in kind.addresses}
_TITLE = "[\u4e00-\u9fff](?:总|哥|姐|老师|经理)"
_ADDRESS = "|".join(
    [*sorted(_BY_ADDRESS, key=len, reverse=True), _TITLE, "[老小阿][\u4e00-\u9fff]"]
)
_ACKNOWLEDGED = "好的|好嘞|收到|谢谢|知道[了啦]|晚安|早安|吃了|到了|没问题"
_VOCATIVES = (
    re.compile(rf"^({_ADDRESS})(?:[ ，,!！~～]|$|您|你)"),
    re.compile(rf"(?:[ ，,]|{_ACKNOWLEDGED})({_ADDRESS})[。!！~～]?$"),
)
_NOT_NAMES = frozenset(
    ("小心", "小事", "老实", "老是", "阿这", "我哥", "我姐", "你哥", "你姐", "汇总")
)
_GROUP_CIRCLES = (
    (re.compile("一家|家人|家庭|家族|相亲相爱|family"), FAMILY),
    (re.compile("工作|项目|部门|公司|团队|研发|技术|产品|运营|业务|对接|team"), WORK),
    (re.compile("同学|宿舍|寝室|兄弟|姐妹|闺蜜|开黑|吃喝|饭搭|球友|老友|损友"), FRIENDS),
)
_TIMES_TO_COUNT = 2
_FRIEND_LINES = 50
_OLD_AFTER = timedelta(days=2 * 365)
_FAMILY_CLOSENESS = 80
_MOST_CLOSENESS = {WORK: 50}


@dataclass(frozen=True)
class Evidence:
    chat: str
    name: str
    remark: str
    in_group: bool
    messages: int
    known_for: timedelta
    """From the chat's first message to its last."""
    own_lines: Sequence[str]
    """The owner's latest lines there."""


def propose(evidence: Evidence) -> Proposal:
    known = Proposal(
        chat=evidence.chat,
        name=evidence.name,
        in_group=evidence.in_group,
        messages=evidence.messages,
    )
    if evidence.in_group:
        circles = (name for words, name in _GROUP_CIRCLES if words.search(evidence.name.lower()))
        return known.model_copy(update={"circle": next(circles, "")})
    address = _form_of_address(evidence.own_lines)
    kind = _kind_in(evidence.remark) or _BY_ADDRESS.get(address) or _kind_by_title(address)
    relation, circle = (kind.relation, kind.circle) if kind else _friendship(evidence)
    guessed = {"relation": relation, "circle": circle, "calls_them": address}
    return known.model_copy(update=guessed | {"closeness": _closeness(evidence, circle)})


def _kind_in(remark: str) -> _Kind | None:
    words = re.sub(r"\W", "", remark.lower())
    # People put an A before a remark to have it at the top of their contacts.
    words = words if words.isascii() else words.lstrip("a")
    return next((kind for kind in _KINDS if re.search(kind.in_remark, words)), None)


def _kind_by_title(address: str) -> _Kind | None:
    return _kind_in(address) if address.endswith(("总", "经理", "老师")) else None


def _form_of_address(own_lines: Sequence[str]) -> str:
    """Returns what the owner most often calls the person, at the start or the end of a line."""
    counts = Counter[str]()
    for line in own_lines:
        counts.update({found[1] for each in _VOCATIVES if (found := each.search(line.strip()))})
    usual = (word for word, n in counts.most_common() if n >= _TIMES_TO_COUNT)
    return next((word for word in usual if word not in _NOT_NAMES), "")


def _friendship(evidence: Evidence) -> tuple[str, str]:
    """Returns the relation and circle of someone with whom the owner has simply talked much."""
    if len(evidence.own_lines) < _FRIEND_LINES:
        return "", ""
    return "老朋友" if evidence.known_for >= _OLD_AFTER else "朋友", FRIENDS


def _closeness(evidence: Evidence, circle: str) -> int:
    """Returns 10 for a stranger, and more for more talk over more years, in steps of 5."""
    years = min(evidence.known_for / timedelta(days=365), 4)
    talk = 15 * math.log10(max(evidence.messages, 1)) if evidence.own_lines else 0
    closeness = min(5 * round((10 + talk + 6 * years) / 5), _MOST_CLOSENESS.get(circle, 90))
    return max(closeness, _FAMILY_CLOSENESS) if circle == FAMILY else closeness
