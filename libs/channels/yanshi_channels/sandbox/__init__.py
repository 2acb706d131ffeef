"""The sandbox: a make-believe WeChat that reaches nobody."""

from dataclasses import replace

from yanshi_channels.wechat import WECHAT
from yanshi_channels.wechat.ids import GROUP_SUFFIX, is_group
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Channel
from yanshi_runtime.settings.accounts import Account


def group_id(name: str) -> str:
    """Returns an id that makes a chat of the sandbox a group."""
    return name + GROUP_SUFFIX


def group_by_id(chat: str) -> bool | None:
    """Any other chat is a group if its callbacks say so."""
    return True if is_group(chat) else None


CHANNEL = Channel(
    app=replace(WECHAT, group_by_id=group_by_id),
    settings=Account,
    login=LoginKind.NONE,
    is_sandbox=True,
)
