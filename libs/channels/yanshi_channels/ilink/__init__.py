"""iLink, Tencent's own bot channel for WeChat."""

from pydantic import Field

from yanshi_channels.wechat import WECHAT
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Channel
from yanshi_runtime.settings.accounts import Account

CLIENT_ID_PREFIX = "yanshi-"
"""Starts the id that the driver gives a send, by which the decoder knows its echo."""

_EXAMPLE = """\
[accounts.main]
endpoint = "ilink"
"""


class ILinkAccount(Account):
    channel_version: str = Field(default="2.4.8", pattern=r"^\d+\.\d+\.\d+(/\S+)?$")
    """The version of Tencent's client that iLink is told. Raise it when iLink refuses it."""


CHANNEL = Channel(
    app=WECHAT,
    settings=ILinkAccount,
    login=LoginKind.QR_CODE,
    media_hosts=("cdn.weixin.qq.com",),
    example=_EXAMPLE,
)
