"""The ids of groups in exports, which a suffix tells from the ids of people."""

from yanshi_channels.wechat.ids import GROUP_SUFFIX, is_group


def names_a_group(id: str) -> bool:
    return is_group(id)


def as_group(id: str) -> str:
    return id if is_group(id) else id + GROUP_SUFFIX
