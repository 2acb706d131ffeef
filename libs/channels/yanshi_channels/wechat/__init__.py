"""WeChat itself: what every endpoint that reaches it has in common."""

from yanshi_channels.wechat.ids import DISPLAY_NAMES, is_automated, is_group
from yanshi_runtime.channels import ChatApp

WECHAT = ChatApp(
    name="微信",
    after_mention="\u2005",
    sticker_stand_in="[旺柴]",
    group_by_id=is_group,
    is_automated=is_automated,
    person_prefix="wxid_",
    built_in_names=DISPLAY_NAMES,
)
