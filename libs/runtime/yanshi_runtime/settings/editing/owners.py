"""Writes a paired owner into the settings file."""

from pathlib import Path

import tomlkit

from yanshi_contracts.ingest.pairing import Claimant
from yanshi_runtime.settings.editing.writing import write_privately
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.settings.toml_text import read_text


def accounts_to_serve(settings: Settings, bot: str) -> list[str]:
    """Returns the accounts that the new owner takes over.

    They are the bot's own, any with no owner's chat, and any that an earlier owner ran through it.
    """

    def is_served(name: str) -> bool:
        if (home := settings.owner_chat_of(name)) is None:
            return not settings.accounts[name].channel.is_sandbox
        account, chat = home
        return account == bot and not settings.accounts[bot].channel.app.group_by_id(chat)

    return [name for name in settings.accounts if name == bot or is_served(name)]


def write_owner(file: Path, settings: Settings, bot: str, owner: Claimant) -> None:
    """Makes this person the bot's only owner, and keeps the file's layout."""
    document = tomlkit.parse(read_text(file))
    accounts = document.setdefault("accounts", tomlkit.table(is_super_table=True))
    accounts.setdefault(bot, {})["owner_ids"] = [owner.id]
    for name in accounts_to_serve(settings, bot):
        accounts.setdefault(name, {})["owner_chat"] = f"{bot}/{owner.chat}"
    write_privately(file, document.as_string())
