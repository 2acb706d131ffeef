"""The XML of what people send. Every element is optional, and only direct children are read."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from yanshi_channels.decoding.decoded import Fields, number, quoting, shown
from yanshi_channels.wechat.ids import is_group
from yanshi_channels.wechat.safe_xml import parse, text_at
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS
from yanshi_contracts.ingest.messages import Kind, short_form

_UPLOAD_BEGUN = "74"
_NOTHING = Element("nothing")
_KINDS = {
    3: Kind.IMAGE,
    34: Kind.VOICE,
    42: Kind.CARD,
    43: Kind.VIDEO,
    47: Kind.STICKER,
    48: Kind.LOCATION,
}


def read(type: int, content: str, self_id: str) -> Fields | None:
    """None for what is no message. Media adds its `size`, and the `keys` of its download."""
    root = parse(content)
    if root is None:
        return shown(Kind.OTHER)
    if type == 49:
        return _app(root if root.tag == "appmsg" else _child(root, "appmsg"), self_id)
    return _READERS[type](root) if type in _READERS else shown(Kind.OTHER)


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return _NOTHING if found is None else found


def _seconds(count: int) -> str:
    return f"{count}秒" if count else ""


def _image(root: Element) -> Fields:
    image = _child(root, "img")
    keys = {"aes_key": image.get("aeskey"), "file": image.get("cdnmidimgurl")}
    return shown(Kind.IMAGE, size=image.get("length"), keys=keys)


def _voice(root: Element) -> Fields:
    voice = _child(root, "voicemsg")
    length = _seconds(round(number(voice.get("voicelength")) / 1000))
    return shown(Kind.VOICE, length, size=voice.get("length"), keys={"buffer": voice.get("bufid")})


def _video(root: Element) -> Fields:
    video = _child(root, "videomsg")
    keys = {"aes_key": video.get("aeskey"), "file": video.get("cdnvideourl")}
    length = _seconds(number(video.get("playlength")))
    return shown(Kind.VIDEO, length, size=video.get("length"), keys=keys)


def _sticker(root: Element) -> Fields:
    emoji = _child(root, "emoji")
    md5 = emoji.get("md5", "")
    reusable = len(md5) == 32 and md5.isalnum()
    return shown(Kind.STICKER, sticker=f"{md5}:{number(emoji.get('len'))}" if reusable else None)


def _location(root: Element) -> Fields:
    place = _child(root, "location")
    return shown(Kind.LOCATION, place.get("poiname"), place.get("label"))


def _friend_request(root: Element) -> Fields:
    request = shown(
        Kind.FRIEND_REQUEST,
        root.get("content"),
        sender_name=root.get("fromnickname", "")[:MAX_NAME_CHARS],
    )
    return request | ({"sender": applicant} if (applicant := root.get("fromusername")) else {})


_READERS: dict[int, Callable[[Element], Fields]] = {
    3: _image,
    34: _voice,
    37: _friend_request,
    42: lambda root: shown(Kind.CARD, root.get("nickname")),
    43: _video,
    47: _sticker,
    48: _location,
}


def _app(app: Element, self_id: str | None) -> Fields | None:
    """With no `self_id`, it is itself being quoted, and what it quotes is left unread."""
    title = text_at(app, "title")
    match text_at(app, "type"):
        case "57":
            said = {"kind": Kind.TEXT.value, "text": app.findtext("title") or ""}
            return said | (_quote(_child(app, "refermsg"), self_id) if self_id else {})
        case "5":
            return shown(Kind.LINK, title, text_at(app, "des"), text_at(app, "url"))
        case "6":
            file = _child(app, "appattach")
            keys = {"aes_key": text_at(file, "aeskey"), "file": text_at(file, "cdnattachurl")}
            return shown(Kind.FILE, title, size=text_at(file, "totallen"), keys=keys)
        case "19":
            return _forward(app, title)
        case "40" if text_at(app, "realinnertype") == "19":
            return _forward(app, title)
        case "33" | "36":
            return shown(Kind.MINIPROGRAM, text_at(app, "sourcedisplayname"), title)
        case "2000":
            pay = _child(app, "wcpayinfo")
            return shown(Kind.TRANSFER, text_at(pay, "feedesc"), text_at(pay, "pay_memo"))
        case "2001":
            return shown(Kind.RED_PACKET, text_at(app, "wcpayinfo/sendertitle"))
        case "51":
            return shown(Kind.OTHER, "视频号", text_at(app, "finderFeed/desc"))
        case other:
            return None if other == _UPLOAD_BEGUN else shown(Kind.OTHER, title)


def _forward(app: Element, title: str) -> Fields:
    record = parse(text_at(app, "recorditem"))
    items = [] if record is None else record.findall("datalist/dataitem")
    lines = (f"{text_at(item, 'sourcename')}: {text_at(item, 'datadesc')}" for item in items)
    return shown(Kind.FORWARD, title, " / ".join(lines) or text_at(app, "des"))


def _quote(earlier: Element, self_id: str) -> Fields:
    people = (text_at(earlier, "chatusr"), text_at(earlier, "fromusr"))
    author = next((each for each in people if each and not is_group(each)), "")
    words = _quoted_words(number(text_at(earlier, "type")), text_at(earlier, "content"))
    id = text_at(earlier, "svrid")
    quote = quoting(id if id.strip("0") else None, author, text_at(earlier, "displayname"), words)
    return quote | {"addresses_me": author == self_id}


def _quoted_words(type: int, content: str) -> str:
    if type in _KINDS:
        return short_form(_KINDS[type])
    root = parse(content[content.find("<") :]) if type == 49 else None
    inner = None if root is None else _app(_child(root, "appmsg"), None)
    return str(inner["text"]) if inner else content
