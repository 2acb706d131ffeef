"""Telegram's ids as Yanshi writes them.

A group and a business chat have Telegram's own number. The bot's private chat is `bot:USER`, since
the same person may also write to the owner. A message is `CHAT:NUMBER`, since numbers repeat.
"""

BOT_CHAT = "bot:"
SENDS_SECRETS = frozenset({"777000", "489000", "93372553"})
"""Telegram itself, its gateway for other sites' login codes, and BotFather."""


def is_group(chat: str) -> bool:
    return chat.startswith("-")


def is_bots_chat(chat: str) -> bool:
    """Whether the bot speaks there as itself, and not as the owner."""
    return chat.startswith(("-", BOT_CHAT))


def is_automated(id: str) -> bool:
    return id in SENDS_SECRETS


def chat_number(chat: str) -> int | None:
    """Returns the number by which Telegram knows a chat, or None if this is no chat's id."""
    digits = chat[1:] if is_group(chat) else chat.removeprefix(BOT_CHAT)
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 19):
        return None
    return int(chat.removeprefix(BOT_CHAT))


def message_id(chat: str, number: object) -> str:
    return f"{chat}:{number}"


def message_number(chat: str, id: str) -> int | None:
    """Returns Telegram's number for a message of this chat, or None for any other id."""
    of, _, number = id.rpartition(":")
    return int(number) if of == chat and number.isdecimal() and len(number) < 11 else None


def utf16_length(text: str) -> int:
    """Returns a text's length in the units by which Telegram places a mention."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2
