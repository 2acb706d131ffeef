"""Lark and Feishu: a self-built app's bot, heard by the long connection."""

from pydantic import PositiveInt, SecretStr

from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Channel, ChatApp
from yanshi_runtime.settings.accounts import Account, Limits

_EXAMPLE = """\
[accounts.feishu]
endpoint = "lark"
app_id = "YOUR-APP-ID"
app_secret = "YOUR-APP-SECRET"
"""


class LarkLimits(Limits):
    """Lark takes five messages a second in a chat, but a free tenant has few calls in a month."""

    per_minute: PositiveInt = 200
    per_chat_minute: PositiveInt = 60
    chats_per_minute: PositiveInt = 100
    per_day: PositiveInt = 300


class LarkAccount(Account):
    app_secret: SecretStr | None = None
    """The app's App Secret, which goes with its `app_id`."""
    limits: LarkLimits = LarkLimits()
    """Its defaults are 200 `per_minute`, 60 `per_chat_minute`, 100 `chats_per_minute` and 300
    `per_day`."""


def is_group(chat: str) -> bool:
    """Whether a chat is a group. Here a private chat has its person's id, which starts `ou_`."""
    return chat.startswith("oc_")


CHANNEL = Channel(
    app=ChatApp(
        name="飞书",
        after_mention=" ",
        sticker_stand_in="😏",
        group_by_id=is_group,
        is_automated=lambda id: False,
        starts_off=lambda chat: True,
        has_topics=True,
        has_captions=True,
    ),
    settings=LarkAccount,
    login=LoginKind.PAIRING,
    login_key="app_id",
    send_gap_s=(0.25, 0.4),
    download_gap_s=(0.1, 0.2),
    example=_EXAMPLE,
)
