"""OneBot v11: a bridge to WeChat or QQ that the owner runs and logs in."""

from dataclasses import replace

from yanshi_channels.wechat import WECHAT, ids
from yanshi_contracts.endpoints import LoginKind
from yanshi_runtime.channels import Channel
from yanshi_runtime.settings.accounts import Account

GROUP_SUFFIX = "@group"
"""QQ's groups are bare numbers like its people, so the decoder adds this."""

_EXAMPLE = """\
[accounts.main]
endpoint = "onebot"
base_url = "ws://127.0.0.1:6700"
"""


def is_group(chat: str) -> bool:
    return chat.endswith(GROUP_SUFFIX) or ids.is_group(chat)


CHANNEL = Channel(
    app=replace(WECHAT, group_by_id=is_group),
    settings=Account,
    login=LoginKind.OWN_PROGRAM,
    media_hosts=("multimedia.nt.qq.com.cn", "multimedia.nt.qq.com", "qpic.cn", "gxh.vip.qq.com"),
    example=_EXAMPLE,
)
