"""Telegram: a bot, which also speaks as its owner through their business connection."""

from pydantic import PositiveInt

from yanshi_channels.telegram import ids
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Channel, ChatApp
from yanshi_runtime.settings.accounts import Account, Limits

_EXAMPLE = """\
[accounts.tg]
endpoint = "telegram"
token = "YOUR-TOKEN"
"""


class TelegramLimits(Limits):
    """Telegram takes about one message a second in a chat, and 20 a minute in a group."""

    per_minute: PositiveInt = 50
    per_chat_minute: PositiveInt = 20
    chats_per_minute: PositiveInt = 50
    per_day: PositiveInt = 2000


class TelegramAccount(Account):
    limits: TelegramLimits = TelegramLimits()
    """Its defaults are 50 `per_minute`, 20 `per_chat_minute`, 50 `chats_per_minute` and 2,000
    `per_day`."""


CHANNEL = Channel(
    app=ChatApp(
        name="Telegram",
        after_mention=" ",
        sticker_stand_in="😏",
        group_by_id=ids.is_group,
        is_automated=ids.is_automated,
        starts_off=ids.is_bots_chat,
        bot_chat_prefix=ids.BOT_CHAT,
        has_topics=True,
        has_captions=True,
    ),
    settings=TelegramAccount,
    login=LoginKind.PAIRING,
    send_gap_s=(1, 1.2),
    download_gap_s=(0.1, 0.2),
    calls_through_proxy=True,
    example=_EXAMPLE,
)
