"""What WeChat itself says in a chat: revokes, pats, joins, leaves and the rest."""

import re
from xml.etree.ElementTree import Element

from yanshi_channels.decoding.decoded import MAX_DETAIL_CHARS, Fields, patted, shown
from yanshi_channels.wechat.ids import is_group
from yanshi_channels.wechat.safe_xml import parse, text_at
from yanshi_contracts.ingest.messages import Joined, Kind

_SLOT = re.compile(r"\$(\w+)\$")
_NAME = re.compile(r'"[^"]*"|“[^“”]*”')
_MARKUP = re.compile(r"<[^<>]*>")
_JOINED = re.compile(r"加入了?群聊|\bjoined (the )?group|\binvited\b.{0,200}\bgroup chat")
_LEFT = re.compile(r"移出了?群聊|\bremoved\b.{0,200}\bgroup chat")
_NEWCOMERS = re.compile(r'["“]([^"“”]+)["”] ?(?:加入|通过|joined|to (?:the|join))')
_ME_JOINED = re.compile(r"邀请你|^\s*你(?:通过|加入)|invited you|^\s*You joined")


def read(content: str, chat: str, self_id: str) -> Fields | None:
    """None for a configuration push."""
    if not content.lstrip().startswith(("<sysmsg", "<?xml")):
        return _worded(_MARKUP.sub("", content), chat)
    root = parse(content)
    if root is None:
        return shown(Kind.OTHER)
    match root.get("type"):
        case "revokemsg":
            return shown(Kind.REVOKE, revokes=text_at(root, "revokemsg/newmsgid") or None)
        case "pat" if by := text_at(root, "pat/fromusername"):
            is_me = text_at(root, "pat/pattedusername") == self_id and by != self_id
            return patted(me=is_me) | {"sender": by}
        case _ if not is_group(chat):
            return None
        case "sysmsgtemplate":
            return _from_template(root, chat)
        case "delchatroommember":
            people = (name.text for name in root.iter("username"))
            notice = _worded(text_at(root, "delchatroommember/plain"), chat)
            return notice | {"sources": tuple(filter(None, people))}
        case _:
            # Such as a request to join, whose words would read as a join.
            words = text_at(root, "*/content") or text_at(root, "*/text")
            return shown(Kind.SYSTEM, words, sender=chat)


def _from_template(root: Element, chat: str) -> Fields:
    template = text_at(root, "sysmsgtemplate/content_template/template")
    slots = {link.get("name"): link.findall("memberlist/member") for link in root.iter("link")}

    def names(slot: re.Match[str]) -> str:
        return "、".join(text_at(member, "nickname") for member in slots.pop(slot[1], ()))

    people = (text_at(member, "username") for members in slots.values() for member in members)
    sources = tuple(filter(None, people))
    return _notice(_kind_of(template), _SLOT.sub(names, template), chat) | {"sources": sources}


def _worded(sentence: str, chat: str) -> Fields:
    return _notice(_kind_of(sentence) if is_group(chat) else Kind.SYSTEM, sentence, chat)


def _notice(kind: Kind, sentence: str, chat: str) -> Fields:
    joined = who_joined(sentence) if kind is Kind.JOIN else None
    return shown(kind, sentence, sender=chat, joined=joined)


def who_joined(sentence: str) -> Joined:
    sentence = sentence[:MAX_DETAIL_CHARS]
    found = _NEWCOMERS.search(sentence)
    return Joined(
        names=tuple(found[1].split("、")) if found else (),
        includes_me=bool(_ME_JOINED.search(_NAME.sub('""', sentence))),
    )


def _kind_of(sentence: str) -> Kind:
    # People choose their own names and their groups', so only the words around those count.
    wording = _NAME.sub("", sentence[:5000])
    if _LEFT.search(wording):
        return Kind.LEAVE
    return Kind.JOIN if _JOINED.search(wording) else Kind.SYSTEM
