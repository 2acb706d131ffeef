"""WeChatPadPro: a self-hosted WeChat login, with a websocket for its messages."""

from pydantic import SecretStr

from yanshi_channels.wechat import WECHAT
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Channel
from yanshi_runtime.settings.accounts import Account

_EXAMPLE = """\
[accounts.main]
endpoint = "wechatpadpro"
base_url = "http://127.0.0.1:8059"
admin_key = "YOUR-ADMIN-KEY"
"""


class PadProAccount(Account):
    admin_key: SecretStr | None = None
    """The admin key, with which a login makes a device, or renews its key."""


CHANNEL = Channel(
    app=WECHAT,
    settings=PadProAccount,
    login=LoginKind.QR_CODE,
    silence_is_suspect=True,
    example=_EXAMPLE,
)
