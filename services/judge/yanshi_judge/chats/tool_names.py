"""A chat's `tools` may name only the servers and skills that the settings have."""

from collections.abc import Iterable

from yanshi_runtime.errors import BadInput
from yanshi_runtime.settings.tools import Tools


def check_tools(settings: Tools, names: Iterable[str]) -> None:
    for each in names:
        kind, _, name = each.partition(":")
        if kind == "mcp" and name not in settings.mcp:
            raise BadInput("judge.chats.no_mcp_server", name=name)
        if kind == "skill" and not _may_have_skill(settings, name):
            raise BadInput("judge.chats.no_skill", name=name)


def _may_have_skill(settings: Tools, name: str) -> bool:
    if (folder := settings.skills_dir) is None:
        return False
    # In a cluster, only the responder may have the folder.
    return not folder.is_dir() or name in settings.skill_files()
