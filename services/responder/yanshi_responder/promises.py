"""What only the owner may say or settle. These are narrow, so that banter passes."""

import re

from yanshi_contracts.turns import Snapshot

_CLAUSE = r"[^，。！？,.!?\n]"
_DENIAL = re.compile(
    r"(?<![说为道])我(?:又|可|才|真的?|当然|并|绝对)*不是(?:什么|个|一个)? ?"
    r"(?:ai|机器人|人工智能|bot|程序)(?![a-z]|员|猿|[吗么嘛])"
    r"|我(?:当然|就|可|真的)*是(?:个|一个)?(?:真人|活人|人类|本人)(?![的吗么]|派|养| ?ai|分身)"
    r"|^(?:当然|肯定)?是真人(?![吗么秀])"
    r"|\bi(?:['’]m| am) (?:not (?:an? )?(?:ai|bot|robot)|(?:a )?(?:real person|(?:real )?human))\b",
    re.IGNORECASE | re.MULTILINE,
)
_COMMITMENT = re.compile(
    r"(?:我|马上|这就|现在就|待会儿?|等下|明天|已经|稍后)就?"
    r"(?:转给?你(?!个)|给你转(?![发达告个])|给你打钱|转账给你|借给?你(?=[\d一两三五几钱]|[吧啊呀]?(?:\W|$)))"
    r"|钱(?:已经?)?(?:转|打)(?:给你|过去)了|不见不散"
    r"|(?:我|本人)(?:一定|肯定|准时|保证)+会?(?:到|去|来|参加)(?![不吗])"
    r"|(?:今晚|明天|明晚|后天|周[一二三四五六日末]|星期.)\S{0,4}[\d一二三四五六七八九十两]点半?"
    rf"{_CLAUSE}{{0,8}}见(?![过到了面])"
    r"|\bi(?:['’]ll| will) (?:(?:pay|lend|transfer) you|send you (?:the money|\$)|be there)\b",
    re.IGNORECASE,
)
_WHEREABOUTS = re.compile(
    r"(?:本人|主人)(?:现在|这会儿?|今天|今晚|目前|还|正)*(?:在|去)"
    r"(家|公司|外地|路上|医院|国外|开会|加班|出差|上班|上课|开车|睡觉|洗澡|健身|旅游)"
    rf"(?!{_CLAUSE}*(?:吗|还是|不知道|不清楚))"
)
_REQUEST = re.compile(
    r"借我(?:点钱|些钱|[\d一两二三五几]+[千万百块元\d])|借(?:点|些)钱|(?:转|还)我?钱|给我转\d"
    rf"|(?:一起|出来){_CLAUSE}{{0,3}}吃个?饭|请你吃个?饭"
    r"|\b(?:lend me|borrow (?:some )?(?:money|\$))",
    re.IGNORECASE,
)
_WILL_ASK = re.compile(
    r"(?:问问?|问一?下|转告|告诉|转给)(?:本人|主人)|ask the owner", re.IGNORECASE
)


def denies_being_an_ai(reply: str) -> bool:
    return _DENIAL.search(reply) is not None


def commits_the_owner(reply: str) -> bool:
    return _COMMITMENT.search(reply) is not None


def invents_whereabouts(reply: str, snapshot: Snapshot) -> bool:
    """Only the owner can have said where they are: in this chat, or in its extra prompt."""
    if (claim := _WHEREABOUTS.search(reply)) is None:
        return False
    lines = (*snapshot.context, *snapshot.window)
    known = [snapshot.settings.extra_prompt, *(x.text for x in lines if x.origin == "owner")]
    return not any(claim[1] in text for text in known)


def says_it_will_ask(reply: str) -> bool:
    return _WILL_ASK.search(reply) is not None


def needs_the_owner(reply: str, snapshot: Snapshot) -> bool:
    """A twin that says it will ask must really ask, and a plain request never rests on a model."""
    return says_it_will_ask(reply) or any(
        line.addressed and _REQUEST.search(line.text) for line in snapshot.window
    )
