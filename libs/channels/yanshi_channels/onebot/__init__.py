"""OneBot v11: a bridge to WeChat or QQ that the owner runs and logs in."""

from yanshi_channels.wechat import WECHAT
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Channel
from yanshi_runtime.settings.accounts import Account

_EXAMPLE = """\
[accounts.main]
endpoint = "onebot"
base_url = "ws://127.0.0.1:6700"
"""


CHANNEL = Channel(
    app=WECHAT,
    settings=Account,
    login=LoginKind.OWN_PROGRAM,
    media_hosts=(
        *("multimedia.nt.qq.com.cn", "multimedia.nt.qq.com", "qpic.cn"),
        *("gxh.vip.qq.com", "ftn.qq.com"),
    ),
    example=_EXAMPLE,
)
