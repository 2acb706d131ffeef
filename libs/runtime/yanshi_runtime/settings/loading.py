"""Reads the settings file and the environment, and says in one line what is wrong with them."""

import difflib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from yanshi_contracts.common.faults import cause_of
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.channels import Endpoint, channel
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.settings.toml_text import read_values

ENV_PREFIX = "YANSHI_"


def load_settings(
    path: Path, *, environ: Mapping[str, str] = os.environ, **overrides: object
) -> Settings:
    """Returns the settings. The environment wins over the file, and an override over both."""
    values = read_values(path) if path.exists() else {}
    values["data_dir"] = _beside(path, values.get("data_dir", Settings().data_dir))
    if "commands_dir" in values:
        values["commands_dir"] = _beside(path, values["commands_dir"])
    if isinstance(tools := values.get("tools"), dict) and "skills_dir" in tools:
        tools["skills_dir"] = _beside(path, tools["skills_dir"])
    variables = {
        tuple(name.removeprefix(ENV_PREFIX).lower().split("__")): name
        for name in sorted(environ)
        if name.startswith(ENV_PREFIX)
    }
    for keys, name in variables.items():
        _assign(values, keys, _from_environment(name, environ[name]))
    values |= {key: value for key, value in overrides.items() if value is not None}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        keys = tuple(str(key).lower() for key in first["loc"])
        source = next((name for at, name in variables.items() if at[: len(keys)] == keys), path)
        raise SetupError("runtime.settings.refused", source=source, cause=_explain(first)) from None


def _beside(path: Path, folder: object) -> Path:
    return path.parent / str(folder).strip()


def _from_environment(name: str, value: str) -> object:
    if not value.startswith(("[", "{")):
        return value
    try:
        return json.loads(value)
    except ValueError:
        raise SetupError("runtime.settings.variable_not_json", name=name) from None


def _assign(table: dict[str, Any], keys: tuple[str, ...], value: object) -> None:
    # Hex is for a name that no variable's can hold, such as a Chinese one.
    key = next((each for each in table if keys[0] in (each.lower(), each.encode().hex())), keys[0])
    if len(keys) == 1:
        table[key] = value
        return
    if not isinstance(table.get(key), dict):
        table[key] = {}
    _assign(table[key], keys[1:], value)


def _explain(error: ErrorDetails) -> Phrase:
    key = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        near = difflib.get_close_matches(str(error["loc"][-1]).lower(), _known_keys(), n=1)
        if near == [error["loc"][-1]]:
            return phrase("runtime.settings.misplaced_key", key=key)
        if near:
            return phrase("runtime.settings.misspelt_key", key=key, near=near[0])
        return phrase("runtime.settings.unknown_key", key=key)
    if error["type"] == "missing":
        return phrase("runtime.settings.missing_key", key=key)
    return phrase("runtime.settings.bad_value", key=key, cause=cause_of(error))


def _known_keys() -> set[str]:
    schema = Settings.model_json_schema()
    of_channels = {
        key for name in get_args(Endpoint) for key in channel(name).settings.model_fields
    }
    return of_channels | {
        key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())
    }
