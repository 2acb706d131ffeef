"""What a WeChat id says about who is behind it. Any id that is nothing else is a person."""

_BUILT_IN = frozenset(
    {
        "Tencent-Games",
        "filehelper",
        "floatbottle",
        "fmessage",
        "medianote",
        "newsapp",
        "qmessage",
        "qqmail",
        "tmessage",
        "weixin",
    }
)


def is_automated(sender: str) -> bool:
    return sender.startswith("gh_") or sender in _BUILT_IN
