"""What one Telegram message holds: its kind, its text, and its media."""

from typing import Any

from yanshi_channels.decoding.decoded import MAX_DETAIL_CHARS, Fields, media, shown
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS
from yanshi_contracts.ingest.messages import Joined, Kind, short_form

Json = dict[str, Any]

_FILES = {
    # An animation also comes as a document, so it is looked for first.
    "animation": Kind.STICKER,
    "voice": Kind.VOICE,
    "video": Kind.VIDEO,
    "video_note": Kind.VIDEO,
    "audio": Kind.FILE,
    "document": Kind.FILE,
}
_NOTICES = (
    *("migrate_to_chat_id", "migrate_from_chat_id", "pinned_message"),
    *("new_chat_title", "new_chat_photo", "delete_chat_photo", "chat_background_set"),
    *("group_chat_created", "supergroup_chat_created", "chat_owner_left", "chat_owner_changed"),
    *("forum_topic_created", "forum_topic_edited", "forum_topic_closed", "forum_topic_reopened"),
    *("general_forum_topic_hidden", "general_forum_topic_unhidden"),
    *("video_chat_scheduled", "video_chat_started", "video_chat_ended"),
    *("video_chat_participants_invited", "message_auto_delete_timer_changed"),
    *("boost_added", "write_access_allowed", "connected_website"),
)


def name_of(who: Json) -> str:
    """Returns what a user or a chat is called."""
    name = who.get("title") or " ".join(filter(None, (who.get("first_name"), who.get("last_name"))))
    return str(name or who.get("username") or "")[:MAX_NAME_CHARS]


def contents(message: Json, bot_id: str) -> Fields:
    """Returns the kind, the text, and whatever else the kind has."""
    if origin := message.get("forward_origin"):
        return _forwarded(message, origin)
    if "text" in message:
        return {"text": message["text"]}
    return _attached(message) or _notice(message, bot_id) or _card(message)


def _forwarded(message: Json, origin: Json) -> Fields:
    """Marks the words as their author's, so that they neither command nor teach as the sender's."""
    author = origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat")
    name = name_of(author or {"title": origin.get("sender_user_name")})
    words = message.get("text") or message.get("caption")
    cited = short_form(Kind.FORWARD, name and f"{name}:", words)
    if "text" in message:
        return {"kind": Kind.FORWARD.value, "text": cited}
    captioned = message | {"caption": cited}
    return _attached(captioned) or _card(captioned)


def _attached(message: Json) -> Fields | None:
    if sticker := message.get("sticker"):
        return shown(Kind.STICKER, sticker.get("emoji"), sticker=sticker["file_id"])
    caption = message.get("caption")
    if sizes := message.get("photo"):
        largest = max(sizes, key=lambda size: size["width"] * size["height"])
        return _file(Kind.IMAGE, largest, caption)
    for key, kind in _FILES.items():
        if file := message.get(key):
            name = file.get("file_name") or file.get("title") if kind is Kind.FILE else None
            return _file(kind, file, name and name[:MAX_DETAIL_CHARS], caption)
    return None


def _file(kind: Kind, file: Json, *words: str | None) -> Fields:
    fields: Fields = {"kind": kind.value, "text": short_form(kind, *words)}
    if kind is not Kind.STICKER:
        fields["media"] = media(file.get("file_size"), file_id=file["file_id"])
    return fields


def _notice(message: Json, bot_id: str) -> Fields | None:
    if members := message.get("new_chat_members"):
        names = tuple(name_of(each) for each in members if not each.get("is_bot"))
        includes_me = any(str(each["id"]) == bot_id for each in members)
        joined = Joined(names=names, includes_me=includes_me)
        return shown(Kind.JOIN, "、".join(map(name_of, members)), joined=joined)
    if member := message.get("left_chat_member"):
        return shown(Kind.LEAVE, name_of(member))
    if any(key in message for key in _NOTICES):
        return shown(Kind.SYSTEM, message.get("new_chat_title"))
    return None


def _card(message: Json) -> Fields:
    if venue := message.get("venue"):
        return shown(Kind.LOCATION, venue.get("title"), venue.get("address"))
    if "location" in message:
        return shown(Kind.LOCATION)
    if contact := message.get("contact"):
        return shown(Kind.CARD, name_of(contact))
    if dice := message.get("dice"):
        return shown(Kind.STICKER, dice["emoji"], str(dice["value"]))
    return shown(Kind.OTHER, message.get("poll", {}).get("question"), message.get("caption"))
