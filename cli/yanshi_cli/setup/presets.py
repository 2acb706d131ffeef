"""Writes the preset that the console's first run chose. Only the preset gives an address."""

import itertools
import os
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from yanshi_cli.setup.providers import ModelFailed, tried_tables, write_models
from yanshi_console.gateway.supervisor import PresetChoice
from yanshi_contracts.common.faults import faults_phrase
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.accounts import Account
from yanshi_runtime.settings.editing.account_presets import AccountPreset, account_presets
from yanshi_runtime.settings.editing.writing import write_privately
from yanshi_runtime.settings.loading import ENV_PREFIX, load_settings
from yanshi_runtime.settings.toml_text import read_text


async def write_preset(config: Path, choice: PresetChoice) -> None:
    """Changes the file, or raises a `SetupError` and leaves the file as it was."""
    load_settings(config)
    for value in choice.given.values():
        if not (value.isascii() and value.isprintable()) or " " in value:
            raise SetupError("cli.setup.bad_characters")
    if choice.kind == "model":
        await _write_model(config, choice)
    else:
        _write_account(config, choice)


async def _write_model(config: Path, choice: PresetChoice) -> None:
    preset = providers.presets().get(choice.name, {})
    if "base_url" not in preset:
        raise SetupError("cli.setup.no_preset")
    for role in ("default", *providers.WAITED_FOR):
        _refuse_if_overridden("models", role)
    key, model = choice.given.get("api_key", ""), choice.given.get("model", "")
    default = providers.tables_for(preset, preset["base_url"], key, model)["default"]
    try:
        write_models(config, await tried_tables(preset, default))
    except ModelFailed as error:
        raise SetupError("cli.setup.preset_failed", cause=error.cause) from None


def _write_account(config: Path, choice: PresetChoice) -> None:
    if (preset := account_presets().get(choice.name)) is None:
        raise SetupError("cli.setup.no_preset")
    table = preset.filled(choice.given)
    try:
        Account.model_validate(table)
    except ValidationError as error:
        raise SetupError(faults_phrase(error.errors())) from None
    before = read_text(config)
    document = tomlkit.parse(before)
    accounts = document.setdefault("accounts", tomlkit.table(is_super_table=True))
    name = choice.account or _free_name(preset, accounts)
    _refuse_if_overridden("accounts", name)
    if choice.account and not _is_at_presets_address(accounts.get(name, {}), preset):
        raise SetupError("cli.setup.own_address")
    accounts.setdefault(name, tomlkit.table()).update(table)
    write_privately(config, document.as_string())
    try:
        load_settings(config)
    except SetupError:
        write_privately(config, before)
        raise


def _free_name(preset: AccountPreset, taken: dict[str, Any]) -> str:
    numbered = (f"{preset.table['endpoint']}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([preset.name], numbered) if name not in taken)


def _is_at_presets_address(account: dict[str, Any], preset: AccountPreset) -> bool:
    return all(account.get(key) == preset.table.get(key) for key in ("endpoint", "base_url"))


def _refuse_if_overridden(*keys: str) -> None:
    """Refuses a table that the environment has a say in, where the file would not be in force."""
    prefix = f"{ENV_PREFIX}{'__'.join(keys)}__".upper()
    for name in sorted(os.environ):
        if f"{name}__".upper().startswith(prefix) or prefix.startswith(f"{name}__".upper()):
            raise SetupError("cli.setup.set_by_variable", name=name)
