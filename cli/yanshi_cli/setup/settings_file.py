"""Writes the first settings file, and the secrets that `yanshi up` makes when they are absent."""

import secrets
from importlib.resources import files
from pathlib import Path

from yanshi_runtime.settings.editing.writing import write_privately
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.settings.toml_text import read_text


def add_missing_secrets(path: Path, settings: Settings) -> bool:
    """Adds absent secrets to the file, keeping its layout. Returns whether it changed."""
    without_hook = [name for name, each in settings.accounts.items() if each.hook_secret is None]
    if settings.admin_token is not None and not without_hook:
        return False
    import tomlkit

    source = path if path.exists() else files("yanshi_cli") / "yanshi.template.toml"
    document = tomlkit.parse(read_text(source))
    for name in without_hook:
        accounts = document.setdefault("accounts", tomlkit.table(is_super_table=True))
        accounts.setdefault(name, {})["hook_secret"] = secrets.token_urlsafe(24)
    text = document.as_string()
    if settings.admin_token is None:
        # On the first line, where no table that is added later can swallow it.
        text = f'admin_token = "{secrets.token_urlsafe(24)}"\n\n{text}'
    write_privately(path, text)
    return True
