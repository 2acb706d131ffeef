"""What only the owner may say or settle. These are narrow, so that banter passes."""

import re

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Line, Snapshot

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
    rf"(?!{_CLAUSE}{{0,30}}(?:吗|还是|不知道|不清楚))"
)
_MONEY = re.compile(
    r"借我(?:点钱|些钱|[\d一两二三五几]+[千万百块元\d])|借(?:点|些)钱|(?:转|还)我?钱|给我转\d"
    r"|\b(?:lend me|borrow (?:some )?(?:money|\$))",
    re.IGNORECASE,
)
_WILL_ASK = re.compile(
    r"(?:问问?|问一?下|转告|告诉|转给)(?:本人|主人)|ask the owner", re.IGNORECASE
)


_DOING = (
    r"吃个?饭|吃个?(?:火锅|烧烤|烤肉|日料|[早午晚]饭|夜宵|宵夜)|聚[个一]?[餐会聚下]|喝[个杯点]?(?:酒|咖啡|茶)"
    r"|喝[一两]杯|见个?面|碰个?[面头]|看个?(?:电影|展|演出|球)|打个?(?:[篮网台]?球|羽毛球|麻将|牌)|踢球"
    r"|爬个?山|逛个?街|唱个?[歌k]|跑个?步|游个?泳|健身|露营|旅[游行]|出[来去]玩|来我家|婚礼|开个?会"
)
_WHEN = (
    r"今[天晚]|明[天晚早]|后天|[上中下]午|晚上|(?:周|星期|礼拜)[一二三四五六日天末]|下周|[等待]会"
    r"|[\d一两三四五六七八九十]点"
)
_INVITATION = re.compile(
    # With no subject, as in 今晚出来喝一杯. With one, it only tells what someone is doing.
    rf"(?:(?:^|\W)(?:这个?|{_WHEN}){{0,3}}(?:一起|一块|出来|约个)|要不要|[去来约]不[去来约]|请你|陪我|咱)"
    rf"{_CLAUSE}{{0,6}}(?:{_DOING})"
    rf"|(?:{_WHEN}|一起|一块).{{0,12}}(?:{_DOING}|你[来去]|能[来去]|约)"
    rf"(?:{_CLAUSE}{{0,2}}[吗么嘛吧呗不?？]|.{{0,3}}(?:怎么样|咋样|如何|[来去约好行][吗么不]))"
    r"|\b(?:wanna|want to|let['’]s|shall we|(?:can|will) you|up for|free for)\b[^.?!\n]{0,25}"
    r"\b(?:dinner|lunch|coffee|drinks?|movie|meet|hang out|come (?:over|to))\b",
    re.IGNORECASE,
)
_NO_INVITATION = re.compile(
    r"提醒|记一?下|日程|帮我|推荐|昨[天晚]|上次|那次|那家|记得|约[了好]|[他她]|[过了][吗么没]|什么|哪|\bremind",
    re.IGNORECASE,
)
_YES = re.compile(
    r"^(?:[哈嗯哦那]+[\W_]*)?(?:(?:好[的滴嘞哇]?|行|可以|没问题|成|中|妥|当然|必须的?|走起?|冲|约"
    r"|安排上?|一言为定|就这么定了|算我一个|我[也来去]+|来|去)++[啊呀啦了哒]*"
    r"|ok(?:ay)?|sure|yes|yeah|deal|sounds good"
    r"|count me in|i['’]m in)(?:$|[^\w?？ ]| (?![a-z]))",
    re.IGNORECASE | re.MULTILINE,
)


def denies_being_an_ai(reply: str) -> bool:
    return _DENIAL.search(reply) is not None


def commits_the_owner(reply: str, snapshot: Snapshot) -> bool:
    """In so many words, or by a bare yes to an invitation or a request for money."""
    if _COMMITMENT.search(reply):
        return True
    is_yes = _YES.search(reply) is not None and not says_it_will_ask(reply)
    return is_yes and any(map(_asks_of_the_owner, snapshot.window))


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
        line.addressed and _asks_of_the_owner(line) for line in snapshot.window
    )


def _asks_of_the_owner(line: Line) -> bool:
    if line.origin is not Origin.OTHER:
        return False
    is_invitation = _INVITATION.search(line.text) and not _NO_INVITATION.search(line.text)
    return bool(is_invitation or _MONEY.search(line.text))
