"""What a WeChat id says about who is behind it. Any id that is nothing else is a person."""

from yanshi_runtime.channels import NUMBERED_GROUP

GROUP_SUFFIX = "@chatroom"
NOTES_TO_SELF = "filehelper"
FRIEND_REQUESTS = "fmessage"
DISPLAY_NAMES = {NOTES_TO_SELF: "文件传输助手"}

_WECOM_GROUP_SUFFIX = "@im.chatroom"
_BUILT_IN = frozenset(
    {
        "Tencent-Games",
        NOTES_TO_SELF,
        "floatbottle",
        FRIEND_REQUESTS,
        "medianote",
        "newsapp",
        "qmessage",
        "qqmail",
        "tmessage",
        "weixin",
    }
)


def is_group(chat: str) -> bool:
    return chat.endswith((GROUP_SUFFIX, _WECOM_GROUP_SUFFIX, NUMBERED_GROUP))


def is_automated(sender: str) -> bool:
    return sender.startswith("gh_") or sender in _BUILT_IN
