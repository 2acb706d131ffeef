"""Writes a paired owner into the settings file's text."""

import tomlkit

from yanshi_contracts.ingest.pairing import Claimant
from yanshi_runtime.settings.root import Settings


def accounts_to_serve(settings: Settings, bot: str) -> list[str]:
    """Returns the accounts whose owner's chat the bot is to be: its own, and any that has none."""
    return [
        name
        for name, account in settings.accounts.items()
        if name == bot or not (account.owner_chat or account.channel.is_sandbox)
    ]


def with_owner(text: str, settings: Settings, bot: str, owner: Claimant) -> str:
    """Returns the file's text with this person as the bot's only owner. Its layout is kept."""
    document = tomlkit.parse(text)
    accounts = document.setdefault("accounts", tomlkit.table(is_super_table=True))
    accounts.setdefault(bot, {})["owner_ids"] = [owner.id]
    for name in accounts_to_serve(settings, bot):
        accounts.setdefault(name, {})["owner_chat"] = f"{bot}/{owner.chat}"
    return document.as_string()
