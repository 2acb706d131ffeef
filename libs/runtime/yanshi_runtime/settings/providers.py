"""The `[models]` tables for each provider that Yanshi knows."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import tomlkit

from yanshi_contracts.trials import Provider

WAITED_FOR = ("reply", "judge", "summary")

Tables = dict[str, dict[str, Any]]


def presets() -> Tables:
    return tomllib.loads((files("yanshi_runtime.settings") / "providers.toml").read_text("utf-8"))


def tables_for(preset: dict[str, Any], base_url: str, api_key: str, model: str) -> Tables:
    key = {"api_key": api_key} if preset.get("needs_key", True) else {}
    tables: Tables = {"default": {"base_url": base_url, **key, "model": model}}
    if "no_thinking" in preset:
        tables |= {role: {"extra_body": preset["no_thinking"]} for role in WAITED_FOR}
    return tables


def as_lines(tables: Tables) -> str:
    parts = []
    for role, table in tables.items():
        inline = tomlkit.inline_table()
        inline.update(table.get("extra_body", {}))
        lines = tomlkit.dumps({"extra_body": inline} if inline else table)
        parts.append(f"[models.{role}]\n{lines.rstrip()}\n")
    return "\n".join(parts)


@cache
def with_blanks() -> tuple[Provider, ...]:
    def lines(preset: dict[str, Any]) -> str:
        base_url = preset.get("base_url", "https://YOUR-ADDRESS/v1")
        return as_lines(tables_for(preset, base_url, "YOUR-KEY", "YOUR-MODEL"))

    return tuple(
        Provider(name=name, note=preset.get("note", ""), lines=lines(preset))
        for name, preset in presets().items()
    )
